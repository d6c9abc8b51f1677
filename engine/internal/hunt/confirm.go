package hunt

func (t *triage) confirm(*finding) {}

package ucx

import "scenariorunner/ops"

var progressOp = &ops.Spec[managerArgs, ops.None]{
	Name:  "ucx.progress",
	Help:  "Lets a manager work until UCX has nothing to do.",
	Notes: "It is for progress: manual. It waits for nothing, so poll it with repeat.",
	Run: func(_ ops.Call, a managerArgs) (ops.None, error) {
		a.Manager.Get().worker.Progress()
		return ops.None{}, nil
	},
}

type answerArgs struct {
	Manager ops.Ref[*manager]
	// Stop ends the progress that an earlier call began.
	Stop bool
}

// answerPart has a manual manager make progress while a peer connects to it.
var answerPart = &ops.Part[answerArgs, ops.None]{
	Name: "ucx.connect/answer",
	Run: func(_ ops.Call, args answerArgs) (ops.None, error) {
		m := args.Manager.Get()
		if args.Stop {
			m.stopDriving()
		} else {
			m.stopDriving = m.worker.Drive()
		}
		return ops.None{}, nil
	},
}

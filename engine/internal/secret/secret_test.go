package secret

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// forgetAfter drops all credentials when the test ends.
func forgetAfter(t *testing.T) {
	t.Cleanup(func() { known.Store(nil) })
}

func TestWhatIsACredential(t *testing.T) {
	for setting, want := range map[string][]string{
		"CUDA_REPO_TOKEN=made-up":                    {"made-up"},
		"UCX_APIKEY=made-up":                         {"made-up"},
		"accessKeyId=made-up":                        {"made-up"},
		"api_keys=made-up":                           {"made-up"},
		"token=12345678":                             {"12345678"},
		"db_password=12":                             {"12"},
		"NIXL_ETCD=http://u:one@a,http://u:t@o@b":    {"one", "t@o"},
		"url=https://u:sla/sh@host/path":             {"sla/sh"},
		"url=https://made-up@host/repo":              {"made-up"},
		"url=https://host/x?v=2&access_token=mine":   {"mine"},
		"args=--verbose --token made-up --n 3":       {"made-up"},
		"header=Authorization: Bearer made-up-one":   {"made-up-one"},
		`NIXL_PARAMS={"n":1,"secret_key":"made-up"}`: {"made-up"},
		`NIXL_PARAMS={"s3": {"token": "made up"}}`:   {"made up"},
		"NIXL_PARAMS=bucket:b,secret_key:made-up":    {"made-up"},
		"url=http://u:made,u/p@h":                    {"made,u/p"},
		"NIXL_ETCD=http://u:ma;de up@a:1":            {"ma;de up"},
		"url=s://u:12,x/y@h":                         {"12,x/y"},
		"url=s://u:,x:/y:@h":                         {",x:/y:"},
		"url=s://a:1,s://u:12,x/y@h":                 {"12,x/y"},
		"url=s://u:ma@de/up@h":                       {"ma@de/up", "ma"},
		"url=s://u:made-up@h/image@sha256:0123":      {"made-up"},
		"url=s://u:made-up@example.org/repo@v1":      {"made-up"},
		"url=u:made-up@h:2379":                       {"made-up"},
		"url=https://h/c?sv=1&sig=made-up":           {"made-up"},
		"url=https://h/c?X-Amz-Signature=made-up":    {"made-up"},
		"CUDA_TOKEN=48151":                           {"48151"},
		"CUDA_API_KEYS=4815162342":                   {"4815162342"},
		"UCX_KEY_NAME=word":                          {"word"},

		"NIXL_ETCD=http://a:1,http://b:2 u@h": nil,
		"url=http://token-server:8080/a":      nil,
		"image=ucx:1.22@sha256:0123":          nil,
		"UCX_NET_DEVICES=mlx5_0:1,eth0":       nil,
		"UCX_IB_PKEY=0x8001":                  nil,
		"UCX_RKEY_PTR_SEG_SIZE=512k":          nil,
		"num_keys=1000000":                    nil,
		"tokens_per_block=[16, 32]":           nil,
		"tokens={from: 1, to: 4Ki}":           nil,
		"eos_token=50256":                     nil,
		"key_dtype=bf16":                      nil,
		"keys_only=true":                      nil,
		"tokenizer=llama":                     nil,
		"token_file=/run/token":               nil,
		"url=http://host:80/a":                nil,
		"url=ssh://builder@host":              nil,
		"token=(masked:token)":                nil,
	} {
		name, value, _ := strings.Cut(setting, "=")
		if got := environmentFinder.inValue(name, value); !slices.Equal(got, want) {
			t.Errorf("%s has the credentials %q, want %q", setting, got, want)
		}
	}
}

func TestNoPartOfAURLsPasswordStaysClear(t *testing.T) {
	forgetAfter(t)
	pieces := []string{"12", "x", ",", "/", ":", ";", "?", "#", "=", "%", "&", "."}
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		var password string
		for range 1 + random.IntN(6) {
			password += pieces[random.IntN(len(pieces))]
		}
		if strings.Contains(password, "://") {
			continue // That starts the next URL of a list.
		}
		known.Store(nil)
		url := "scheme://user:" + password + "@host:80/path"
		Learn("url", url)
		if got := Hide(url); got != "scheme://user:(masked:url)@host:80/path" {
			t.Fatalf("%s is shown as %s", url, got)
		}
	}
}

func TestCredentialsInACommand(t *testing.T) {
	for command, want := range map[string][]string{
		"env|HF_TOKEN=two words|srun":                    {"two words"},
		"srun|--export=ALL,API_KEY=made-up":              {"made-up"},
		"ssh|host|env SECRET='made up' sh":               {"made up"},
		"kubectl|--token|made-up|exec":                   {"made-up"},
		"sshpass|-p|made-up|ssh|-p|2222":                 {"made-up"},
		"curl|-u|user:made-up":                           {"made-up"},
		"curl|--user=user:made-up":                       {"made-up"},
		"docker|run|-u|1000:1001":                        nil,
		"ssh|-o|StrictHostKeyChecking=accept-new|u@host": nil,
		"login|--password-stdin|registry":                nil,
	} {
		if got := environmentFinder.inCommand(strings.Split(command, "|")); !slices.Equal(got, want) {
			t.Errorf("%s has the credentials %q, want %q", command, got, want)
		}
	}
}

func TestWhatIsACredentialInAFile(t *testing.T) {
	for setting, want := range map[string][]string{
		"token=MadeUp12345":                {"MadeUp12345"},
		"token=made-up":                    {"made-up"},
		"api_key=word":                     {"word"},
		"password=123456":                  {"123456"},
		"key_prod=m4d3Up0000":              {"m4d3Up0000"},
		"url=http://u:made-up@h":           {"made-up"},
		"script=login --token MadeUp12345": {"MadeUp12345"},
		"script=login --token made-up":     {"made-up"},
		"script=login --password word":     {"word"},
		"script=login --api-key=1234":      {"1234"},
		"script=DB_PASSWORD=word login":    {"word"},

		"token_budget=131072":                        nil,
		"token=50256":                                nil,
		"key=random":                                 nil,
		"key_cache=fp8_e4m3":                         nil,
		"key_model=llama-3-8b":                       nil,
		"stop_token=<|endoftext|>":                   nil,
		"password=x":                                 nil,
		"password=$(other)":                          nil,
		"script=login --password $PASSWORD":          nil,
		"script=serve --max-tokens 4096 --key paged": nil,
		"script=MAX_TOKENS=4096 serve --token 50256": nil,
	} {
		name, value, _ := strings.Cut(setting, "=")
		if got := WrittenInVar(name, value); !slices.Equal(got, want) {
			t.Errorf("%s has the credentials %q, want %q", setting, got, want)
		}
	}
}

func TestWhatIsACredentialInAScript(t *testing.T) {
	for script, want := range map[string][]string{
		"DB_PASSWORD=letmein printenv DB_PASSWORD": {"letmein"},
		"(export DB_PASSWORD=letmein)":             {"letmein"},
		"login --password letmein; exit 1":         {"letmein"},
		"login --password letmein&&exit":           {"letmein"},
		"login --password=letmein|cat":             {"letmein"},
		"(login --password letmein)":               {"letmein"},
		"login --password letmein>/dev/null":       {"letmein"},
		"login --password \\\n  letmein":           {"letmein"},
		`login --password "open sesame" now`:       {"open sesame"},
		`login --password 'let;me*in$'`:            {"let;me*in$"},
		`su -c 'login --password letmein'`:         {"letmein"},
		"curl -u user:letmein;":                    {"letmein"},
		"login -password letmein":                  {"letmein"},
		"java -Ddb.password=letmein":               {"letmein"},
		"psql 'host=db password=letmein'":          {"letmein"},
		"curl http://h/?password=letmein":          {"letmein"},
		`curl -d '{"password": "letmein"}'`:        {"letmein"},
		"load --use-auth-token MadeUp12345":        {"MadeUp12345"},
		"curl -u user:'let&mein' h":                {"let&mein"},
		`curl -u 'user:let;mein';`:                 {"let;mein"},
		"sshpass -p'let&mein' ssh":                 {"let&mein"},
		`login --password let\&mein&`:              {`let\&mein`},
		`DB_PASSWORD=let\;mein login`:              {`let\;mein`},
		"x=`login --password letmein`":             {"letmein"},

		"login --password\nmake":             nil,
		"login --password; make":             nil,
		"psql --no-password postgres":        nil,
		"load --use-auth-token llama":        nil,
		"serve --session-token-ttl 1800":     nil,
		"create --secret-name decode":        nil,
		"serve --api-key EMPTY":              nil,
		`echo "HF_TOKEN: missing"`:           nil,
		"login(user, password=given)":        nil,
		"connect(h,password=password)":       nil,
		"secret=args.secret":                 nil,
		"git -c credential.helper=store":     nil,
		"date -u +%H:%M:%S":                  nil,
		"login(token=args.token)":            nil,
		`password=os.environ["DB_PASSWORD"]`: nil,
	} {
		if got := WrittenInCommand("sh", "-c", script); !slices.Equal(got, want) {
			t.Errorf("%q has the credentials %q, want %q", script, got, want)
		}
	}
}

func TestAnArgumentIsACredentialWhateverSignsItHas(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	const signs = `*$;&|<>()[]{}!#%^~,.=' "\`
	for range 1000 {
		password := "Zq8x" + string(signs[random.IntN(len(signs))]) + "V2" + string(signs[random.IntN(len(signs))])
		for _, words := range [][]string{{"--password", password}, {"--password=" + password}} {
			if got := WrittenInCommand(words...); !slices.Contains(got, password) {
				t.Fatalf("%q has the credentials %q", words, got)
			}
		}
	}
}

func TestAPlainWordIsNoCredentialInProse(t *testing.T) {
	for text, want := range map[string][]string{
		"log in with --password MadeUp12345":          {"MadeUp12345"},
		"log in with --password Made*Up12345":         {"Made*Up12345"},
		"log in with --password <PASSWORD>":           nil,
		"give no --api-key when auth is off":          nil,
		"int secret=1234; token=next_token(s);":       nil,
		"case SESSION_KEY: return 1;":                 nil,
		"enum { ACCESS_KEY=0x10, MASK_TOKEN=-1.0f };": nil,
	} {
		if got := WrittenInProse(text); !slices.Equal(got, want) {
			t.Errorf("%q has the credentials %q, want %q", text, got, want)
		}
	}
}

func TestACommentedOutStepHasCredentials(t *testing.T) {
	for _, comment := range []string{
		`- proc.run: {command: [login, --password, MadeUp12345]}`,
		`command: ["login", "--token", "MadeUp12345", "now"]`,
		`command: [sshpass, -p, MadeUp12345, ssh]`,
		`command: [env, DB_PASSWORD=MadeUp12345]`,
		`command: ["login","--password","MadeUp12345"]`,
		" command:\r\n   - --password\r\n   - MadeUp12345\r\n token=tokenOfTheBlock[0]",
	} {
		if got := WrittenInComments(strings.Split(comment, "\n")); !slices.Equal(got, []string{"MadeUp12345"}) {
			t.Errorf("%q has the credentials %q", comment, got)
		}
	}
}

func TestAnEscapedCredentialIsMaskedAsAShellReadsIt(t *testing.T) {
	forgetAfter(t)
	Remember("command", `let\&mein`)
	if got := Hide("let&mein"); got != "(masked:command)" {
		t.Errorf("the text is %s", got)
	}
}

func TestTheNumberOfAMaskIsNoCredential(t *testing.T) {
	forgetAfter(t)
	Remember("password", "7", "2")
	if got := Hide("password=2"); got != "password=(masked:password:2)" {
		t.Errorf("the text is %s", got)
	}
}

func TestASparedCredentialIsMaskedAfterItsFlag(t *testing.T) {
	forgetAfter(t)
	Remember("command", "test")
	Spare("latest", func(_, _ string) bool { return false })
	for text, want := range map[string]string{
		"latest test":             "latest test",
		"--api-key testing":       "--api-key testing",
		"key: test":               "key: test",
		"command: test":           "command: (masked:command)",
		"--token test":            "--token (masked:command)",
		"sshpass -ptest":          "sshpass -p(masked:command)",
		"[sshpass, -p, test]":     "[sshpass, -p, (masked:command)]",
		"curl -u tester:test":     "curl -u tester:(masked:command)",
		"s://test@h":              "s://(masked:command)@h",
		"secret-test":             "secret-test",
		"--api-key test latest":   "--api-key (masked:command) latest",
		`["--api-key", "test"]`:   `["--api-key", "(masked:command)"]`,
		"- --api-key\n  - test\n": "- --api-key\n  - (masked:command)\n",
	} {
		if got := Hide(text); got != want || Hide(got) != want {
			t.Errorf("%q gives %q, and then %q, want %q", text, got, Hide(got), want)
		}
	}
}

func TestOneValueFillsInOnlyOneMask(t *testing.T) {
	forgetAfter(t)
	Remember("command", "made-up")
	for _, file := range [][2]string{{"(masked:command:2)", "made-up"}, {"(masked:command:3)", "(masked:command:3)"}} {
		AssignMasks(file[0])
		if got := Restore(file[0], func(string) bool { return true }); got != file[1] {
			t.Errorf("%s is restored as %s, want %s", file[0], got, file[1])
		}
	}
}

func TestANumberIsNotMaskedWithinAnother(t *testing.T) {
	forgetAfter(t)
	LearnSet(SetPart{Name: "password", Path: "password", Text: "04815", Printed: "4815"})
	got := Hide("04815 p=4815. 148150 0.4815")
	if want := "(masked:password) p=(masked:password). 148150 0.4815"; got != want {
		t.Errorf("the text is %s, want %s", got, want)
	}
}

func TestHideAndRestore(t *testing.T) {
	forgetAfter(t)
	Learn("token", "mask")
	Learn("token", `mask"longer`)
	Learn("password", "pw")
	Learn("url", "http://u:a%21bc@host")
	LearnEnvironment([]string{"OTHER_PASSWORD=test", "OTHER_TOKEN=long-enough"}, func(string) bool { return false })
	for text, want := range map[string]string{
		`mask mask"longer`:           "(masked:token) (masked:token:2)",
		strconv.Quote(`mask"longer`): `"(masked:token:2)"`,
		"upward password=pw":         "upward password=(masked:password)",
		"a!bc":                       "(masked:url)",
		"test long-enough":           "test (masked:OTHER_TOKEN)",
	} {
		if got := Hide(text); got != want || Hide(got) != want {
			t.Errorf("%s gives %s, and then %s, want %s", text, got, Hide(got), want)
		}
	}
	got := Restore("(masked:token:2) (masked:OTHER_TOKEN)", func(name string) bool { return name == "token" })
	if got != `mask"longer (masked:OTHER_TOKEN)` || !slices.Equal(Masked(got), []string{"OTHER_TOKEN"}) {
		t.Errorf("the restored text is %s, and lacks %q", got, Masked(got))
	}
}

func TestHiddenLeavesTheOriginalAlone(t *testing.T) {
	forgetAfter(t)
	type status string
	type record struct {
		Status status
		Lines  []string
		Env    map[string]string
		Inner  *record
	}
	recordWith := func(text string) *record {
		inner := &record{Lines: []string{"a", text}, Env: map[string]string{"KEY": text}}
		return &record{Status: "fail", Inner: inner}
	}
	original := recordWith("fail")
	LearnIn(original)
	if hidden := Hidden(original); !reflect.DeepEqual(hidden, recordWith("(masked:KEY)")) {
		t.Errorf("the hidden record is %+v, with %+v", hidden, hidden.Inner)
	}
	if !reflect.DeepEqual(original, recordWith("fail")) {
		t.Errorf("the original has become %+v", original.Inner)
	}
}

func TestAStreamMasksAlikeHoweverItIsCut(t *testing.T) {
	forgetAfter(t)
	Learn("token", "xyxyz")
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var whole, got string
		var stream Stream
		for range 20 {
			piece := []string{"x", "y", "z", "xy", "xyxy", "\n"}[random.IntN(6)]
			whole += piece
			got += string(stream.Next([]byte(piece)))
		}
		got += string(stream.End())
		if got != Hide(whole) {
			t.Fatalf("%q gives %q, want %q", whole, got, Hide(whole))
		}
	}
}

func TestAStreamKeepsASparedCredentialWithItsLabel(t *testing.T) {
	forgetAfter(t)
	Remember("command", "test")
	Spare("latest", func(_, _ string) bool { return false })
	whole := strings.Repeat("latest ", 50) + "--password test\n- --password\n- test\nlatest"
	for cut := range len(whole) {
		var stream Stream
		got := string(stream.Next([]byte(whole[:cut])))
		got += string(stream.Next([]byte(whole[cut:])))
		got += string(stream.End())
		if got != Hide(whole) {
			t.Fatalf("a cut at %d gives %q", cut, got)
		}
	}
}

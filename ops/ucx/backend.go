package ucx

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
	"scenariorunner/ops/ucx/internal/model"
)

// backendName is the word of `requires`, the flag that names installs, and the key of the version in a record.
const backendName = "ucx"

// The features. UCX has them only in the processes of a case that uses them, so any other case keeps its transports.
const (
	oneSided       = "rma"
	activeMessages = "am"
)

var (
	needsOneSided       = ops.Feature(backendName, oneSided)
	needsActiveMessages = ops.Feature(backendName, activeMessages)
)

// Backend finds UCX, and readies a worker to use it.
var Backend = &ops.Backend{
	Name:     backendName,
	Title:    "UCX",
	Features: []string{oneSided, activeMessages},
	Flags: []ops.Flag{{
		Name:     backendName,
		Help:     "use the UCX installed under `DIR`, or under NAME=DIR",
		Installs: true,
		Folder:   true,
	}},

	// Most runs need only the version, and to start UCX takes long on a machine with a GPU.
	Probe:     func(c ops.Call) (ops.Finding, error) { return probe(c, native.Version) },
	Examine:   func(c ops.Call) (ops.Finding, error) { return probe(c, native.Probe) },
	Obstacles: findObstacles,
	Offers: []ops.Offer{
		{Word: backendName, Describe: describeInstall},
		{Word: "ucx-cuda", Needs: ops.NeedGPU, Lacking: lackingCUDA, Describe: describeCUDA},
		rdmaOffer,
	},

	Prefix:   "UCX_",
	Defaults: func(s ops.Settings) map[string]string { return native.DefaultEnv(s.Remote) },
	Tunable:  isTunable,
	Start:    start,
	Install:  declareInstall,
	Loaded:   native.Loaded,

	Keys: []ops.RecordKey{
		{Name: backendName, Label: "UCX", InExpressions: true, Blank: ""},
		{Name: pathKey, Label: "UCX path"},
		{Name: model.TransportsKey, Label: "UCX transports"},
		{Name: portsKey, Label: "RDMA ports"},
		{Name: model.CUDAKey, Label: "UCX CUDA support", Blank: false},
	},
	Summary: func(r ops.Record) string {
		if r.Text(backendName) == "" {
			return ""
		}
		return "UCX " + r.Text(backendName) + ops.InBrackets(r.Text(pathKey))
	},
	Warning: regexp.MustCompile(`(?m)^.*?(?:\bWARN\b[ :]*(.+)|\bUC[XM] +((?:ERROR|FATAL) .+))$`),
	Explain: explainOutput,
	Fatal: regexp.MustCompile(`^uc[sm]_(?:fatal_error|handle_error|error_|debug_handle_error|` +
		`log_(?:fatal_error|dispatch)|empty_function_(?:do_assert|fatal))|^__ucm_log$`),

	Hunter: &ops.Hunter{Ask: askSettings, New: model.New},
}

// pathKey holds the file of libucp in a record.
const pathKey = "ucx_path"

var usesUCX = []*ops.Backend{Backend}

// openLibrary loads and starts the UCX that was chosen for this worker.
func openLibrary(c ops.Call) (*native.Context, error) {
	return native.Open(c.Settings().Flag(backendName))
}

// start tells the binding, before UCX loads, where it may listen and which features the case needs.
func start(s ops.Settings, tunable func(name, value string) bool) {
	situation := native.Situation{Remote: s.Remote, Links: s.Links, Trusted: s.Trust, Prefix: s.Flag(backendName)}
	native.Prepare(situation, tunable, s.Untuned)
	if s.Needs.Has(needsOneSided) {
		native.Enable(native.OneSided)
	}
	if s.Needs.Has(needsActiveMessages) {
		native.Enable(native.ActiveMessages)
	}
}

// probe describes the worker's install. look either only loads UCX, or also starts it and learns its transports.
func probe(c ops.Call, look func(prefix string) (native.Info, error)) (ops.Finding, error) {
	info, err := look(c.Settings().Flag(backendName))
	if errors.Is(err, native.ErrNotFound) {
		return ops.Finding{Absent: err.Error()}, nil
	}
	if err != nil {
		return ops.Finding{}, err
	}
	found := ops.Finding{Record: ops.Record{backendName: info.Version, pathKey: info.Path, model.CUDAKey: info.CUDA}}
	if info.Transports != nil {
		found.Record[model.TransportsKey] = info.Transports
	}
	if ports := native.RDMAPorts(); ports != nil {
		found.Record[portsKey] = ports
	}
	files, err := native.Config(info)
	for _, file := range files {
		found.Config = append(found.Config, ops.ConfigFile(file))
	}
	return found, err
}

func describeInstall(h ops.Host) (has, without string) {
	transports := strings.Join(h.Record.List(model.TransportsKey), ", ")
	has = fmt.Sprintf("%s at %s\ntransports: %s", h.Version(backendName), h.Record.Text(pathKey), transports)
	return has, "Cases that use UCX are skipped."
}

func describeCUDA(ops.Host) (has, without string) {
	return "yes", "Only host and emulated memory can be sent."
}

// lackingCUDA says why the install cannot send GPU memory, or gives "" if it can.
func lackingCUDA(found ops.Finding) string {
	if found.Record.Bool(model.CUDAKey) {
		return ""
	}
	return fmt.Sprintf("UCX %s at %s cannot send GPU memory (conda-forge's build can: see --ucx)",
		found.Record.Text(backendName), found.Record.Text(pathKey))
}

// findObstacles checks the limits on locked and shared memory,
// and tries each way in which managers (UCX workers) connect.
func findObstacles(c ops.Call) ([]string, error) {
	// managersOfARun is how many managers a run of a few jobs may have open at once.
	const managersOfARun = 16
	library, err := openLibrary(c)
	if err != nil {
		return nil, err
	}
	var obstacles []string
	if shortage := lockedMemoryShortage(); shortage != "" {
		obstacles = append(obstacles, shortage)
	}
	if shortage := library.SharedMemoryShortage(managersOfARun); shortage != "" {
		obstacles = append(obstacles, shortage)
	}
	if library.SharedMemoryShortage(managersOfACase) != "" || cannotPinQueues() {
		return obstacles, nil // With so little room, UCX could crash or hang as it tries to connect.
	}

	ctx, cancel := context.WithDeadline(context.Background(), c.Deadline())
	defer cancel()
	listenAt := library.UCXListenerAddresses()[0]
	routes := []native.Route{
		{}, // Without a listener, managers connect by their addresses.
		{PeerErrors: true},
		{Listener: listenAt},
		{Listener: listenAt, PeerErrors: true},
	}
	for _, route := range routes {
		obstacle, err := library.Obstacle(ctx, route)
		if err != nil {
			return nil, err
		}
		if obstacle != "" {
			obstacles = append(obstacles, obstacle)
		}
	}
	return obstacles, nil
}

// askSettings gives UCX's own list of its settings, from which the hunt's model draws.
var askSettings = &ops.Part[ops.None, ops.Description]{
	Name: "probe/ucx-settings",
	Run: func(c ops.Call, _ ops.None) (ops.Description, error) {
		library, err := openLibrary(c)
		if err != nil {
			return ops.Description{}, err
		}
		text, err := library.Settings()
		return ops.Description{Text: text}, err
	},
}

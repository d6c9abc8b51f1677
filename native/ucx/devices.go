package ucx

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// netDevices is the variable that limits the interfaces and RDMA devices that UCX opens.
	netDevices     = "UCX_NET_DEVICES"
	loopbackDevice = "lo"
	everyDevice    = "all"
)

// deviceList is a value of UCX_NET_DEVICES.
type deviceList struct {
	entries []string
	// excludes says that the list allows every device but its entries.
	excludes bool
}

func parseDeviceList(value string) deviceList {
	if value == everyDevice {
		return deviceList{excludes: true}
	}
	entries, excludes := strings.CutPrefix(value, "^")
	isComma := func(r rune) bool { return r == ',' }
	return deviceList{entries: strings.FieldsFunc(entries, isComma), excludes: excludes}
}

func (l deviceList) allows(device string) bool {
	listed := slices.ContainsFunc(l.entries, func(entry string) bool { return standsFor(entry, device) })
	if l.excludes {
		return !listed
	}
	return listed
}

// standsFor reports whether an entry names a device. Newer versions take mlx5_0 for mlx5_0:1, and ranges.
func standsFor(entry, device string) bool {
	withoutPort, _, _ := strings.Cut(device, ":")
	return entry == device || entry == withoutPort || inRange(entry, device) || inRange(entry, withoutPort)
}

// rangeEntry matches an entry such as mlx5_[0-3]:1.
var rangeEntry = regexp.MustCompile(`^(.*)\[(\d+)-(\d+)\](.*)$`)

// inRange reports whether the entry is a range that covers the device.
func inRange(entry, device string) bool {
	parts := rangeEntry.FindStringSubmatch(entry)
	if parts == nil {
		return false
	}
	prefix, suffix := parts[1], parts[4]
	first, _ := strconv.Atoi(parts[2])
	last, _ := strconv.Atoi(parts[3])

	rest, hasPrefix := strings.CutPrefix(device, prefix)
	digits, hasSuffix := strings.CutSuffix(rest, suffix)
	if !hasPrefix || !hasSuffix {
		return false
	}
	number, err := strconv.Atoi(digits)
	return err == nil && first <= number && number <= last
}

// rdmaPort is an active port of an RDMA device.
type rdmaPort struct {
	// name is UCX's, such as mlx5_0:1.
	name string
	// interfaces lists the IP interfaces of the same hardware.
	interfaces []string
}

// rdmaPorts lists the ports that a process can use, on the machine whose file system starts at root.
func rdmaPorts(root string) []rdmaPort {
	// A container sees its host's devices in sysfs, even if it was not given them.
	if _, err := os.Stat(filepath.Join(root, "dev/infiniband")); err != nil {
		return nil
	}
	var ports []rdmaPort
	folders, _ := filepath.Glob(filepath.Join(root, "sys/class/infiniband/*/ports/*"))
	for _, folder := range folders {
		state, _ := os.ReadFile(filepath.Join(folder, "state"))
		if strings.HasSuffix(strings.TrimSpace(string(state)), "ACTIVE") {
			ports = append(ports, readPort(folder))
		}
	}
	return ports
}

// readPort describes the port whose folder in sysfs is DEVICE/ports/NUMBER.
func readPort(folder string) rdmaPort {
	device := filepath.Dir(filepath.Dir(folder))
	port := rdmaPort{name: filepath.Base(device) + ":" + filepath.Base(folder)}

	// IPoIB interfaces belong to the device.
	own, _ := os.ReadDir(filepath.Join(device, "device/net"))
	for _, entry := range own {
		port.interfaces = append(port.interfaces, entry.Name())
	}

	// RoCE names the interface of each GID, which may be a VLAN or a bond.
	gids, _ := filepath.Glob(filepath.Join(folder, "gid_attrs/ndevs/*"))
	for _, gid := range gids {
		name, _ := os.ReadFile(gid) // A GID that is not in use refuses the read.
		port.interfaces = append(port.interfaces, strings.Fields(string(name))...)
	}
	return port
}

// configuredDevices gives the UCX_NET_DEVICES of the ucx.conf files that apply, or "all".
// It loads UCX only if a file makes the setting depend on the machine, which only UCX can judge.
func configuredDevices(prefix string) string {
	files := appendConfig(nil, "/etc/ucx/"+configName)
	if folder, _ := locate(prefix); folder != "" {
		files = installConfig(filepath.Join(folder, libucs))
	}
	usersFiles, _ := Rules.readUserConfig()

	// The last setting counts.
	value := everyDevice
	conditional := false
	for _, file := range append(files, usersFiles...) {
		for _, line := range file.lines {
			if line.name != netDevices {
				continue
			}
			value = line.value
			if slices.ContainsFunc(file.lines, configLine.isCondition) {
				conditional = true
			}
		}
	}
	if !conditional {
		return value
	}

	// A UCX that does not load is reported by the first step that needs it.
	loaded, err := Version(prefix)
	if err != nil {
		return value
	}
	applied, err := Config(loaded)
	if err != nil {
		return value
	}
	value = everyDevice
	for _, file := range applied {
		if setting, set := file.Settings[netDevices]; set {
			value = setting
		}
	}
	return value
}

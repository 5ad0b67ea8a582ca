package executor

import (
	"net"
	"slices"
	"strconv"
	"strings"
)

// ForgetHost returns knownHosts without the keys of host. A host with no Port
// loses its keys on every port, since the SSH configuration may have chosen one.
func ForgetHost(knownHosts []string, host Host) []string {
	return slices.DeleteFunc(slices.Clone(knownHosts), func(line string) bool {
		names, _, _ := strings.Cut(line, " ")
		return slices.ContainsFunc(strings.Split(names, ","), host.isNamed)
	})
}

// isNamed takes a name from known_hosts: "address" or "[address]:port".
func (h Host) isNamed(name string) bool {
	address, port, err := net.SplitHostPort(name)
	if err != nil {
		address, port = name, "22"
	}
	return strings.EqualFold(address, h.Address) && (h.Port == 0 || port == strconv.Itoa(h.Port))
}

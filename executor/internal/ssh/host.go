package ssh

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"opera/executor"
	"opera/executor/internal/process"
)

// withDefaults fills the host's empty settings from the OPERA_SSH_* variables,
// and refuses those that ssh or a shell could take for something else.
func withDefaults(host executor.Host, env process.Env) (executor.Host, error) {
	if host.Address == executor.LocalAddress {
		return executor.Host{Address: host.Address, Name: host.Name}, nil
	}
	host.Queue = ""
	host.User = cmp.Or(host.User, env.Get("OPERA_SSH_USER"))
	host.JumpHost = cmp.Or(host.JumpHost, env.Get("OPERA_SSH_JUMP_HOST"))
	if key := cmp.Or(host.KeyFile, env.Get("OPERA_SSH_IDENTITY_FILE")); key != "" {
		host.KeyFile = env.Abs(key)
	}
	if port := env.Get("OPERA_SSH_PORT"); host.Port == 0 && port != "" {
		var err error
		if host.Port, err = strconv.Atoi(port); err != nil {
			return host, fmt.Errorf("OPERA_SSH_PORT is %q; set it to a number", port)
		}
	}
	return host, check(host)
}

func check(host executor.Host) error {
	switch {
	case host.Address == "" || !isName(host.Address, ".:-"):
		return fmt.Errorf("%q is not a host name or an IP address; correct the Compute's public_address", host.Address)
	case !isName(host.User, ".@-"):
		return fmt.Errorf("%q is not a user name; correct ssh_user or OPERA_SSH_USER", host.User)
	case host.Port < 0 || host.Port > math.MaxUint16:
		return fmt.Errorf("%d is not a port; correct ssh_port or OPERA_SSH_PORT", host.Port)
	case strings.ContainsAny(host.KeyFile, "\"\\%$\r\n\x00"):
		return fmt.Errorf(`ssh cannot take the key file %q; move it to a path without ", \, %% or $`, host.KeyFile)
	}
	for _, part := range strings.FieldsFunc(host.JumpHost, func(r rune) bool { return strings.ContainsRune(",@[]", r) }) {
		if !isName(part, ".:-") {
			return fmt.Errorf("%q is not a jump host; write it as [user@]host[:port]", host.JumpHost)
		}
	}
	return nil
}

func isName(text, punctuation string) bool {
	return !strings.HasPrefix(text, "-") && process.OnlyWordsAnd(text, punctuation)
}

// checksHostKeys reads OPERA_SSH_HOST_KEY_CHECKING as xOpera does.
func checksHostKeys(env process.Env) bool {
	return !strings.HasPrefix(strings.ToLower(strings.TrimSpace(env.Get("OPERA_SSH_HOST_KEY_CHECKING"))), "f")
}

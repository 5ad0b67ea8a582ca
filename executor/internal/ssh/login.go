package ssh

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// defaultUser is xOpera's. It is for an operation's own host, when nothing else names a user.
const defaultUser = "centos"

// A Login is a connection as a script or Ansible asks for it.
type Login struct {
	Host    string `json:"host"`
	User    string `json:"user"`
	Port    int    `json:"port"`
	KeyFile string `json:"key_file"`
	// Args are the user's further arguments of ssh, but for -F, whose file is Config.
	Args   []string `json:"args"`
	Config string   `json:"config"`
	// Secrets is a digest of passwords and the like, which must be the same to share a connection.
	Secrets string `json:"secrets"`
	// Folder is where ssh will run.
	Folder string `json:"-"`
}

func (l Login) key() string {
	l.Folder = ""
	return fmt.Sprintf("%#v", l)
}

func (l Login) destination() []string {
	args := slices.Clone(l.Args)
	if l.User != "" {
		args = append(args, "-l", l.User)
	}
	if l.Port != 0 {
		args = append(args, "-p", strconv.Itoa(l.Port))
	}
	if l.KeyFile != "" {
		args = append(args, "-o", "IdentityFile="+quote(l.KeyFile))
	}
	return append(args, "--", l.Host)
}

// An Access says how to make a Login.
type Access struct {
	// Options go first on the command line of ssh, scp or sftp, where they beat the user's.
	Options []string `json:"options"`
	// Socket is the control socket among them.
	Socket string `json:"socket"`
	// User is who will log in.
	User string `json:"user"`
}

// Access works out how to make a login. It is safe for concurrent use.
func (r *Route) Access(ctx context.Context, login Login) (Access, error) {
	r.mu.Lock()
	r.latest = login
	granted := r.granted[login.key()]
	if granted == nil {
		granted = sync.OnceValues(func() (Access, error) { return r.renew(ctx, login) })
		r.granted[login.key()] = granted
	}
	r.mu.Unlock()
	return granted()
}

// renew spares an operation the lookups, if it can use an earlier one's connection.
func (r *Route) renew(ctx context.Context, login Login) (Access, error) {
	r.mu.Lock()
	access, found := r.earlier[login.key()]
	r.mu.Unlock()
	if found && r.claim(ctx, access.Socket, login.Host) {
		return access, nil
	}
	access, err := r.grant(ctx, login)
	// These may name files of the operation, which the next one has anew.
	if err == nil && login.Config == "" && !strings.Contains(strings.ToLower(fmt.Sprint(login.Args)), "knownhosts") {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.earlier[login.key()] = access
	}
	return access, err
}

func (r *Route) grant(ctx context.Context, login Login) (Access, error) {
	config, err := r.usersConfig(login)
	if err != nil {
		return Access{}, err
	}
	var options []string
	isOwn := login.Host == r.Host.Address
	if isOwn && r.Host.JumpHost != "" {
		options = []string{"-o", "ProxyJump=" + r.Host.JumpHost}
	}
	lookup := &lookup{Route: r, folder: login.Folder}
	if lookup.config, err = r.saveConfig(slices.Concat(config, r.lastResort())); err != nil {
		return Access{}, err
	}
	target, err := lookup.settings(ctx, slices.Concat(options, login.destination()))
	if err != nil {
		return Access{}, err
	}
	rules, jumpHosts, err := lookup.jumpRules(ctx, target, maxJumps)
	if err != nil {
		return Access{}, err
	}
	// The file is all that ssh hands on to its connection with a jump host. The first value of a
	// setting wins, so what comes before the user's configuration is a rule, and what follows it
	// a default. A jump host may use a connection that the user has opened, but leaves none open.
	config = slices.Concat([]string{"ControlMaster=no"}, rules, []string{"Host *"}, config)
	if options != nil && jumpHosts != nil {
		config = append(config, "Host "+strings.Join(jumpHosts, " "), "User="+quote(target["user"]))
		if r.Host.KeyFile != "" {
			config = append(config, "IdentityFile="+quote(r.Host.KeyFile),
				"IdentityFile=~/.ssh/id_rsa", "IdentityFile=~/.ssh/id_ecdsa", "IdentityFile=~/.ssh/id_ed25519")
		}
	}
	file, err := r.saveConfig(append(config, r.lastResort()...))
	if err != nil {
		return Access{}, err
	}
	filedAs := target.keyName()
	if isOwn { // under the address that the deployment knows, or the key could not be forgotten
		filedAs = withPort(login.Host, target["port"])
	}
	trust := lookup.trust(ctx, target, filedAs)
	// Ansible's own name for a socket would let a wrong key use an open connection.
	socket := r.nameFor(".ssh", login.key(), file, trust, lookup.seen)
	r.claim(ctx, socket, login.Host)
	for _, setting := range append(trust, "ControlMaster=auto", fmt.Sprintf("ControlPersist=%.0f", idleLimit.Seconds()), "ControlPath="+socket) {
		options = append(options, "-o", setting)
	}
	return Access{Options: append(options, "-F", file), Socket: socket, User: target["user"]}, nil
}

// lastResort ends a configuration. A host of an inventory has Ansible's default user,
// and is offered OPERA_SSH_IDENTITY_FILE too, since its own key may have gone with the source.
func (r *Route) lastResort() []string {
	switch {
	case r.Host.Name != "" && r.Host.KeyFile != "":
		return []string{"Host *", "IdentityFile=" + quote(r.Host.KeyFile)}
	case r.Host.Name != "":
		return nil
	}
	return []string{"Host " + r.Host.Address, "User=" + defaultUser}
}

// usersConfig returns the lines that stand for the user's configuration, and opera's defaults.
func (r *Route) usersConfig(login Login) ([]string, error) {
	lines := []string{"Include ~/.ssh/config", "Include /etc/ssh/ssh_config"}
	if login.Config == "none" {
		lines = nil
	} else if login.Config != "" {
		// Include, unlike -F, would refuse a file that the user's group may write.
		text, err := os.ReadFile(r.locate(login.Config, login.Folder))
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errConfiguration, err)
		}
		lines = []string{string(text), "Host *"}
	}
	return append(lines, "ConnectTimeout=10", "ServerAliveInterval=20", "ServerAliveCountMax=6"), nil
}

// locate finds a file among the operation's, or else from where opera was started.
func (r *Route) locate(path, folder string) string {
	if staged := filepath.Join(folder, path); folder != "" && !filepath.IsAbs(path) && isFile(staged) {
		return staged
	}
	return r.env.Abs(path)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (r *Route) saveConfig(lines []string) (string, error) {
	path := r.nameFor(".config", lines)
	r.mu.Lock()
	defer r.mu.Unlock()
	if isFile(path) {
		return path, nil
	}
	return path, writeLines(path, lines)
}

// nameFor is short, since the address of a socket is.
func (r *Route) nameFor(extension string, contents ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", contents))
	return filepath.Join(r.Folder, fmt.Sprintf("%x%s", sum[:7], extension))
}

// quote makes text one word of a setting.
func quote(text string) string { return `"` + text + `"` }

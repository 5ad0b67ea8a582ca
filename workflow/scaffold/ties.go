package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A node's role runs in a play of its own, on one host. These act on a whole play or tell of it.
var (
	playKeywords = []string{
		"run_once", "throttle", "add_host", "group_by", "delegate_facts", "pause",
		"meta: end_play", "meta: end_host", "meta: end_batch", "meta: refresh_inventory",
	}
	// localKeywords may write files into the project, of which each node has a copy of its own.
	localKeywords = []string{"fetch", "local_action", "connection: local", "delegate_to: localhost", "delegate_to: 127.0.0.1"}
	playVariables = []string{
		"ansible_play_hosts", "ansible_play_hosts_all", "ansible_play_batch", "play_hosts", "ansible_play_name",
		"role_names", "ansible_role_names", "ansible_play_role_names", "ansible_dependent_role_names",
	}
	// connectionSettings start like facts, and come from the inventory.
	connectionSettings = []string{"ansible_host", "ansible_port", "ansible_user", "ansible_connection", "ansible_managed", "ansible_python_interpreter"}
)

// firstTie says why the roles could act otherwise if each ran alone on each host, or returns "".
func firstTie(plays []*play) string {
	var earlier []*role
	for i, p := range plays {
		for j, r := range p.roles {
			tie := r.tieToPlay(p, plays[:i])
			for _, other := range earlier {
				tie = cmp.Or(tie, r.tieToEarlier(other))
			}
			for k, other := range p.roles {
				if k != j {
					tie = cmp.Or(tie, r.tieTo(other))
				}
				if k < j {
					tie = cmp.Or(tie, r.tieToHandlersOf(other))
				}
			}
			if tie != "" {
				return fmt.Sprintf("the role %s %s", r.name, tie)
			}
			earlier = append(earlier, r)
		}
	}
	return ""
}

func (r *role) tieToPlay(p *play, before []*play) string {
	for _, keyword := range slices.Concat(playKeywords, localKeywords) {
		if r.keywords[keyword] {
			return "uses " + keyword
		}
	}
	for _, variable := range playVariables {
		if r.reads[variable] {
			return "reads " + variable
		}
	}
	if name := r.firstRead(r.sets); name != "" && r.reads["hostvars"] && r.reads["groups"] {
		return fmt.Sprintf("may read %s, which it sets, of other hosts", name)
	}
	if !p.gathers() && r.readsFacts() && slices.ContainsFunc(before, (*play).gathers) {
		return "may read facts that an earlier play gathers"
	}
	return ""
}

func (r *role) readsFacts() bool {
	for name := range r.reads {
		if strings.HasPrefix(name, "ansible_") && !slices.Contains(connectionSettings, name) && !r.defaults[name] && !r.vars[name] {
			return true
		}
	}
	return false
}

// tieToEarlier looks at a role that has run before, in any play.
func (r *role) tieToEarlier(other *role) string {
	if name := r.firstRead(other.sets, r.sets); name != "" {
		return fmt.Sprintf("reads %s, which %s sets", name, other.name)
	}
	if other.hasPlugins && other.name != r.name {
		return "may use the plugins of " + other.name
	}
	return ""
}

// tieToHandlersOf looks at a role before it in the play. A node runs that one's handlers before this role, and a play after it.
func (r *role) tieToHandlersOf(other *role) string {
	said := strings.Join(slices.Collect(maps.Keys(r.texts)), "\n")
	for _, subject := range slices.Sorted(maps.Keys(other.subjects)) {
		if subject != "" && len(other.notifies) > 0 && regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(strings.ToValidUTF8(subject, ""))+`(\W|$)`).MatchString(said) {
			return fmt.Sprintf("touches %s before the handlers of %s do", subject, other.name)
		}
	}
	return ""
}

// tieTo looks at another role of the same play.
func (r *role) tieTo(other *role) string {
	for _, folder := range slices.Concat(r.folders[:1], r.dependencies) {
		if folder == other.folders[0] || slices.Contains(other.dependencies, folder) {
			return fmt.Sprintf("and %s both run %s, which a play runs only once", other.name, folder[strings.LastIndex(folder, "/")+1:])
		}
	}
	for _, name := range []string{r.firstRead(other.vars, r.vars), r.firstRead(other.defaults, r.defaults, r.vars)} {
		if name != "" {
			return fmt.Sprintf("reads %s, which %s defines", name, other.name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.notifies)) {
		mayBeAny := isComputed(name) && !r.handlers[name] && len(other.handlers) > 0
		if other.handlers[name] || strings.HasPrefix(name, other.name+" : ") || mayBeAny {
			return fmt.Sprintf("notifies %q, which %s may handle", name, other.name)
		}
	}
	return ""
}

// firstRead returns the first of some names that the role reads and that none of own holds, or "".
func (r *role) firstRead(among names, own ...names) string {
	for _, name := range slices.Sorted(maps.Keys(among)) {
		if r.reads[name] && !slices.ContainsFunc(own, func(n names) bool { return n[name] }) {
			return name
		}
	}
	return ""
}

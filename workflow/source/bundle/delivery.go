package bundle

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"opera/executor"
	"opera/state"
	"opera/topology"
)

const (
	// loneFile parts the deploy_path from the name in the key of an artifact that is one file.
	loneFile = "//"
	// madeStamp is that of a folder which a delivery made, and so may remove.
	madeStamp = "made"
)

func (s *Stage) placeDeliveries(artifacts []topology.Artifact) {
	s.byHostPath, s.reaches = map[string]*placed{}, map[string]bool{}
	for _, artifact := range artifacts {
		if artifact.DeployPath == "" || artifact.External {
			continue
		}
		top := path.Join(url.PathEscape(artifact.Name), artifact.BaseName())
		for s.placed[top] != nil { // get_artifact may send one artifact to several places
			top = "+" + top
		}
		s.place(top, artifact.Location, listed)
		for name, p := range s.placed {
			if rest, inside := strings.CutPrefix(name+"/", top+"/"); inside {
				s.aim(p, artifact, rest)
				s.byHostPath[p.key] = p
				for _, hostPath := range hostPaths(p.key) {
					s.reaches[fromHome(hostPath)] = true
				}
			}
		}
	}
}

// aim says where a file goes on the host. rest is its path within the artifact.
func (s *Stage) aim(p *placed, artifact topology.Artifact, rest string) {
	p.DeployPath = path.Join(artifact.DeployPath, rest)
	p.key = p.DeployPath
	switch {
	case p.Folder && rest == "":
		s.targets = append(s.targets, p.DeployPath)
		fallthrough
	case p.Folder:
		p.key += "/"
	case rest == "":
		// Only the host knows whether a lone file's deploy_path is a folder.
		p.key += loneFile + artifact.BaseName()
		if strings.HasSuffix(artifact.DeployPath, "/") {
			p.DeployPath = path.Join(p.DeployPath, artifact.BaseName())
		}
	}
}

// delivered is Observed for a delivery, whose read is nil unless it finished.
func (s *Stage) delivered(read *executor.Reads, earlier state.Use) state.Use {
	use := state.Use{Files: map[string]string{}, Modeless: s.modeless, Host: earlier.Host}
	for key, p := range s.byHostPath {
		switch {
		case !p.Folder:
			use.Files[key] = p.stamp()
		case earlier.Files[key] == madeStamp, read != nil && slices.Contains(read.Made, p.Path):
			use.Files[key] = madeStamp
		default: // a folder that is there keeps its mode
			use.Files[key] = presentStamp
		}
	}
	if read == nil {
		use.Left = s.dropped(earlier)
	}
	return use
}

func (s *Stage) deliveryChanges(use state.Use) []FileChange {
	return s.compare(use, s.delivered(nil, use).Files)
}

// Dropped returns executor.Operation's Remove and Unedited for a delivery that follows the
// one with that Use: what opera put on the host, and no longer has to put there.
// A folder that is still delivered is opera's to keep alike. Elsewhere a file that
// was edited on the host, such as a seeded database, is not opera's any more.
func (s *Stage) Dropped(use state.Use) (paths []string, unedited map[string]string) {
	for key, stamp := range s.dropped(use) {
		isInside := slices.ContainsFunc(s.targets, func(target string) bool {
			return strings.HasPrefix(key, strings.TrimSuffix(target, "/")+"/") || target == "." && !path.IsAbs(key)
		})
		for _, hostPath := range hostPaths(key) {
			if s.Delivers(hostPath) {
				continue
			}
			if paths = append(paths, hostPath); stamp != madeStamp && (!isInside || strings.Contains(key, loneFile)) {
				if unedited == nil {
					unedited = map[string]string{}
				}
				unedited[hostPath], _, _ = strings.Cut(stamp, " ")
			}
		}
	}
	slices.Sort(paths)
	slices.Reverse(paths) // a folder follows what it holds
	return slices.Compact(paths), unedited
}

// dropped returns the stamps of what a Use has delivered and the stage does not.
func (s *Stage) dropped(use state.Use) map[string]string {
	stamps := map[string]string{}
	maps.Copy(stamps, use.Left)
	maps.Copy(stamps, use.Files)
	maps.DeleteFunc(stamps, func(key, stamp string) bool { return s.byHostPath[key] != nil || stamp == presentStamp })
	return stamps
}

// Delivers reports whether a delivery may put something at a path, as Dropped writes one.
func (s *Stage) Delivers(hostPath string) bool { return s.reaches[fromHome(hostPath)] }

// SamePath reports whether two paths on a host are one, but for the slash of a folder.
func SamePath(a, b string) bool { return path.Clean(fromHome(a)) == path.Clean(fromHome(b)) }

func fromHome(hostPath string) string { return strings.TrimPrefix(hostPath, "~/") }

// hostPaths returns the places where the file of a key may be.
func hostPaths(key string) []string {
	at := strings.LastIndex(key, loneFile)
	if at <= 0 {
		return []string{key}
	}
	return []string{key[:at], path.Clean(key)}
}

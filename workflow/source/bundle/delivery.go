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
	s.byHostPath = map[string]*placed{}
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
	use := state.Use{Files: map[string]string{}, Modeless: s.modeless}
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
		use.Left = s.Dropped(earlier)
	}
	return use
}

func (s *Stage) deliveryChanges(use state.Use) []FileChange {
	return s.compare(use, s.delivered(nil, use).Files)
}

// Dropped returns executor.Operation.Remove for a delivery that follows the one with
// that Use: what opera put below a deploy_path, and no longer has to put there.
func (s *Stage) Dropped(use state.Use) (paths []string) {
	for _, key := range slices.AppendSeq(slices.Clone(use.Left), maps.Keys(use.Files)) {
		isInside := slices.ContainsFunc(s.targets, func(target string) bool {
			return strings.HasPrefix(key, strings.TrimSuffix(target, "/")+"/") || target == "." && !path.IsAbs(key)
		})
		if isInside && s.byHostPath[key] == nil && use.Files[key] != presentStamp && !strings.Contains(key, loneFile) {
			paths = append(paths, key)
		}
	}
	slices.Sort(paths)
	slices.Reverse(paths) // a folder follows what it holds
	return slices.Compact(paths)
}

package bundle

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"opera/executor"
	"opera/internal/diag"
	"opera/parser/csar"
	"opera/parser/yamldoc"
	"opera/topology"
)

// module is the kind of operation whose primary is the folder of a Terraform module.
const module = string(executor.Terraform)

var (
	moduleFilePattern = pattern(`\.(tf|tofu)(\.json)?$`)
	// upwardPattern matches a path that leaves a file's folder, as far as it is written out.
	upwardPattern = pattern(`"(?:\$\{path\.(?:module|root|cwd)\}/)?(?:\./)?(\.\.(?:/[^"$*\n]*)?)(["$*])`)
	// debrisPattern matches what a run by hand, or opera's own, leaves in a folder.
	debrisPattern = pattern(`\.tfstate\.(\d+\.)?backup$|\.tfstate\.lock\.info$|(^|/)state\.db?(/|$)`)
)

// findModule takes a module, and the modules and files outside its folder that it names.
func (r *Recorder) findModule(folder topology.File, problems *diag.List) {
	if _, found := r.folders[folder.Location]; found && r.reaches[folder.Location] != nil {
		return
	}
	errors := len(*problems)
	r.find(folder, problems)
	reaches := []string{}
	pending := r.takeForModule(folder.Location, ".")
	if len(*problems) == errors && !slices.ContainsFunc(pending, func(file string) bool { return path.Dir(file) == "." }) {
		problems.Errorf(folder.At, "%q is no folder with a .tf file", folder.Location).Hint("name the module's folder, relative to the file that names it")
	}
	for ; len(pending) > 0; pending = pending[1:] {
		for _, match := range upwardPattern().FindAllStringSubmatch(r.moduleText(inModule(folder.Location, pending[0])), -1) {
			name := match[1]
			if match[2] != `"` {
				name = path.Dir(name + "x")
			}
			// A source starts from its file, and other paths from the root module.
			for _, relative := range []string{path.Join(path.Dir(pending[0]), name), path.Clean(name)} {
				if location := inModule(folder.Location, relative); location != "" && strings.HasPrefix(relative, "..") && !slices.Contains(reaches, relative) {
					reaches, pending = append(reaches, relative), append(pending, r.takeForModule(location, relative)...)
				}
			}
		}
	}
	// Those are stored with the folder, which an archive need not name.
	if _, isNamed := r.needed[folder.Location]; !isNamed && len(reaches) > 0 {
		r.needed[folder.Location] = need{mode: fs.ModeDir | usualFolderMode}
	}
	slices.Sort(reaches)
	r.reaches[folder.Location] = reaches
}

func inModule(folder, relative string) string { return besideFile(folder+"/main.tf", relative) }

// takeForModule takes what lies at a location, and returns the paths of its .tf files from the module.
func (r *Recorder) takeForModule(location, relative string) (files []string) {
	entries, _ := r.ListAll(location) // the program reports what is missing
	for _, entry := range entries {
		if debrisPattern().MatchString(below(location, entry.Location)) {
			delete(r.needed, entry.Location)
			continue
		}
		r.needed[entry.Location] = need{mode: entry.Mode, at: r.needed[entry.Location].at}
		if name := below(location, entry.Location); moduleFilePattern().MatchString(name) && !entry.Mode.IsDir() {
			files = append(files, path.Join(relative, name))
		}
	}
	return files
}

func (r *Recorder) moduleText(location string) string {
	content, err := r.Source.Open(location)
	if err != nil {
		return "" // capturing it reports the error
	}
	defer content.Close()
	text, _ := yamldoc.ReadText(content)
	return text
}

// placeModule lays a module out as it lies in the source.
func (s *Stage) placeModule(folder topology.File) {
	if s.Primary = path.Base(folder.Location); s.Primary == "." || csar.IsURL(folder.Location) {
		s.Primary = "module"
	}
	s.place(s.Primary, folder.Location, listed)
	if i, found := s.bundle.search(folder.Location); found {
		for _, relative := range s.bundle.files[i].Reaches {
			s.place(path.Join(s.Primary, relative), inModule(folder.Location, relative), listed)
		}
	}
}

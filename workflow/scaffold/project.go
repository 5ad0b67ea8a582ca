package scaffold

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"opera/internal/ansiblecfg"
	"opera/internal/diag"
	"opera/parser/csar"
	"opera/parser/yamldoc"
	"opera/workflow/source/galaxy"
)

// A project is an Ansible repository that is being looked at.
type project struct {
	csar.Files
	config  ansiblecfg.Config
	folders galaxy.Folders
	// variables holds, as a list, the values that group_vars and host_vars give each name.
	variables map[string]*yamldoc.Node
	// includable holds the variables of the files in vars, which a role's include_vars may name too.
	includable []string
	hasVault   bool
}

const vaultHeader = "$ANSIBLE_VAULT;"

var variablesFile = regexp.MustCompile(`(^|/)(group_vars|host_vars|vars)/`)

func (p *project) readVariables() error {
	files, err := p.List(".")
	p.variables = map[string]*yamldoc.Node{}
	for _, file := range files {
		match := variablesFile.FindStringSubmatch(file.Location)
		if match == nil || strings.HasPrefix(file.Location, galaxy.Folder+"/") {
			continue
		}
		p.hasVault = p.hasVault || strings.Contains(p.text(file.Location), vaultHeader)
		content, _ := p.yaml(file.Location) // Ansible reports what is wrong with it
		if strings.HasPrefix(file.Location, "vars/") {
			p.includable = append(p.includable, keys(content)...)
		}
		for key, value := range content.Entries() {
			if match[2] == "vars" {
				break
			}
			if p.variables[key.Text] == nil {
				p.variables[key.Text] = &yamldoc.Node{Kind: yamldoc.List}
			}
			p.variables[key.Text].Children = append(p.variables[key.Text].Children, *value)
		}
	}
	return err
}

// text is empty for a file that cannot be read.
func (p *project) text(location string) string {
	content, err := p.Open(location)
	if err != nil {
		return ""
	}
	defer content.Close()
	text, _ := yamldoc.ReadText(content)
	return text
}

func (p *project) yaml(location string) (*yamldoc.Node, diag.List) {
	return yamldoc.Parse(&diag.File{Location: location, Text: p.text(location)})
}

func (p *project) has(location string) bool {
	files, _ := p.List(location) // most do not exist
	return len(files) > 0
}

// findRole looks where Ansible does for a role that is named in the one at from. It returns "" for one elsewhere.
func (p *project) findRole(name, from string) string {
	var candidates []string
	if parts := strings.SplitN(name, ".", 3); len(parts) == 3 {
		for _, folder := range p.folders.Collections {
			candidates = append(candidates, path.Join(folder, "ansible_collections", parts[0], parts[1], "roles", parts[2]))
		}
	}
	for _, folder := range append(slices.Clone(p.folders.Roles), path.Dir(from), ".") {
		candidates = append(candidates, path.Join(folder, name))
	}
	for _, folder := range candidates {
		if name != "" && !path.IsAbs(name) && slices.ContainsFunc([]string{"tasks", "meta", "defaults", "vars", "handlers"}, func(part string) bool { return p.has(folder + "/" + part) }) {
			return folder
		}
	}
	return ""
}

var usualInventory = regexp.MustCompile(`^(?:(?:inventor(?:y|ies)|environments)/[^/.]+(?:/)|(?:inventory|inventories/[^/.]+|hosts|production|staging)(?:\.ini|\.ya?ml)?$|inventory/)`)

// inventories lists what goes by an inventory's usual names.
func (p *project) inventories() (found []string) {
	files, _ := p.List(".") // readVariables has listed it
	for _, file := range files {
		name := strings.TrimSuffix(usualInventory.FindString(file.Location), "/")
		if name == "" || variablesFile.MatchString(name+"/") || slices.Contains(found, name) {
			continue
		}
		// production.yml may as well be a playbook.
		if content, _ := p.yaml(name); !content.Is(yamldoc.List) || !strings.HasSuffix(name, "ml") {
			found = append(found, name)
		}
	}
	return found
}

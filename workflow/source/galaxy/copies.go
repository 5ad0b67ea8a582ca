package galaxy

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"opera/internal/ansiblecfg"
	"opera/internal/diag"
	"opera/parser/csar"
	"opera/parser/yamldoc"
)

// ansible-galaxy leaves these in what it installs, with the version.
const (
	roleMarker       = "meta/.galaxy_install_info"
	collectionMarker = "MANIFEST.json"
)

// A copyOf is a role or collection in one of the service's own folders.
type copyOf struct {
	folder, location, version string
	// isInstalled is false for one that the user has written.
	isInstalled bool
}

// copyIn returns the first copy of a pin's role or collection in the folders, or nil.
func copyIn(files csar.Lister, folders Folders, pin string) *copyOf {
	kind, name, _ := strings.Cut(pin, "/")
	searched, marker := folders.Roles, roleMarker
	if kind == collectionsName {
		searched, marker, name = folders.Collections, collectionMarker, "ansible_collections/"+strings.Replace(name, ".", "/", 1)
	}
	for _, folder := range searched {
		found := &copyOf{folder: folder, location: path.Join(folder, name)}
		if entries, _ := files.ListAll(found.location); len(csar.WithoutFolders(entries)) == 0 {
			continue
		}
		if info := readYAML(files, path.Join(found.location, marker), new(diag.List)); info != nil {
			found.isInstalled, found.version = true, text(cmp.Or(info.Get("collection_info"), info).Get("version"))
		}
		return found
	}
	return nil
}

func text(n *yamldoc.Node) string {
	if n.IsScalar() {
		return n.Text
	}
	return ""
}

// areMet reports whether the service holds all that it requires, as one does that commits what it installs.
func (r *requirements) areMet(files csar.Lister, folders Folders) bool {
	for _, file := range r.files {
		for kind, entries := range map[string][]*yamldoc.Node{rolesName: file.roles, collectionsName: file.collections} {
			for _, entry := range entries {
				name, version := text(cmp.Or(entry.Get("name"), entry.Get("src"), entry)), text(entry.Get("version"))
				held := copyIn(files, folders, kind+"/"+name)
				// Without a version, only a name in Galaxy says all of what is meant.
				isVague := version == "" && entry.Get("name") != nil && entry.Len() > 1
				if name == "" || held == nil || held.isInstalled && (isVague || version != "" && version != held.version) {
					return false
				}
			}
		}
	}
	return true
}

// arrange hides the source's copies that ansible-galaxy made of other versions than those now
// installed. It returns the folders to search, in which any other copy comes first.
func (i *installation) arrange(source *csar.Source, folders Folders) Folders {
	own := Folders{Roles: []string{path.Join(i.folder, rolesName)}, Collections: []string{path.Join(i.folder, collectionsName)}}
	first := map[string][]string{}
	for _, pin := range slices.Sorted(maps.Keys(i.pins)) {
		held, wanted := copyIn(source, folders, pin), copyIn(i.files, own, pin)
		switch kind, _, _ := strings.Cut(pin, "/"); {
		case pin == keyPin, held == nil, wanted == nil:
		case held.isInstalled && (held.version != wanted.version || held.version == ""):
			source.Hide(held.location)
		case !slices.Contains(first[kind], held.folder):
			first[kind] = append(first[kind], held.folder)
		}
	}
	for _, kind := range []string{rolesName, collectionsName} {
		if entries, _ := i.files.ListAll(path.Join(i.folder, kind)); entries != nil {
			first[kind] = append(first[kind], path.Join(Folder, kind))
		}
	}
	return Folders{first[rolesName], first[collectionsName]}
}

// FoldersOf lists those in which Ansible looks under a project's configuration, as far as they lie in the project.
func FoldersOf(config ansiblecfg.Config) Folders {
	inside := func(first string, named []string) []string {
		folders := []string{first}
		for _, folder := range named {
			if folder = path.Clean(strings.TrimSuffix(path.Clean(folder), "ansible_collections")); ansiblecfg.IsRelative(folder) && fs.ValidPath(folder) && folder != first {
				folders = append(folders, folder)
			}
		}
		return folders
	}
	return Folders{inside(rolesName, config.Roles()), inside(collectionsName, config.Collections())}
}

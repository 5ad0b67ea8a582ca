package inventory

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"opera/internal/ansiblecfg"
	"opera/parser/csar"
	"opera/workflow/source/bundle"
)

// A survey is what the files of an inventory tell without Ansible.
type survey struct {
	*Reader
	hash hash.Hash
	// dynamic names a source that is no plain file of the project, and code anything that Ansible would run.
	dynamic, code string
	// locations holds those of the sources, and copied the files that come from outside the project.
	locations []string
	copied    map[string][]byte
	// plain holds the files at each of the locations, but for the dynamicFiles.
	plain        map[string][]string
	dynamicFiles []string
	// folders are those in which Ansible looks for variableFolders.
	folders, variableFolders []string
	// clear holds the files that are not encrypted, and hasVault says that there are others.
	clear    strings.Builder
	hasVault bool
	// hasPlugins says that variables may come from anywhere, and so be secret or change unseen.
	hasPlugins bool
}

var variableFolders = []string{"group_vars", "host_vars"}

// settings are the variables that change what Ansible makes of the same files.
var settings = strings.Fields(`INVENTORY_ENABLED INVENTORY_IGNORE INVENTORY_IGNORE_REGEX VARS_ENABLED RUN_VARS_PLUGINS HASH_BEHAVIOUR
	PRECEDENCE YAML_FILENAME_EXT TRANSFORM_INVALID_GROUP_CHARS`)

func (s *survey) all(sources []string, playbooks string) error {
	fmt.Fprintf(s.hash, "%q %q\n", sources, s.Programs.configText())
	for _, name := range settings {
		fmt.Fprintf(s.hash, "%q\n", os.Getenv("ANSIBLE_"+name))
	}
	if sources == nil {
		s.dynamic = "Ansible's default inventory"
	}
	for _, source := range sources {
		if err := s.source(source); err != nil {
			return err
		}
	}
	if s.folders == nil {
		s.folders = []string{"."}
	}
	for _, folder := range append(slices.Clip(s.folders), playbooks) {
		for _, name := range variableFolders {
			location := path.Join(folder, name)
			if entries, _ := s.list(location); len(entries) > 0 && !slices.Contains(s.variableFolders, location) {
				s.variableFolders = append(s.variableFolders, location)
				for _, entry := range entries {
					s.file(entry)
				}
			}
		}
	}
	s.plugins(playbooks)
	if s.code == "" {
		s.code = s.dynamic
	}
	return nil
}

var pluginKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)(?:^|[{,]\s*)['"]?plugin['"]?\s*:`) })

func (s *survey) source(source string) error {
	if !ansiblecfg.IsRelative(source) || !filepath.IsLocal(source) || strings.Contains(source, ",") {
		if s.dynamic = "the inventory " + source; strings.Contains(source, ",") {
			return nil
		}
		if source = s.copyIn(source); source == "" {
			return nil
		}
	}
	s.locations = append(s.locations, source)
	entries, err := s.list(source)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist", source)
	} else if err != nil {
		return err
	}
	folder := source
	if len(entries) == 1 && entries[0].Location == source {
		folder = path.Dir(source)
	}
	if !slices.Contains(s.folders, folder) {
		s.folders = append(s.folders, folder)
	}
	for _, entry := range entries {
		if strings.Contains("/"+entry.Location, "/group_vars/") || strings.Contains("/"+entry.Location, "/host_vars/") {
			continue
		}
		text := s.file(entry)
		if kind := dynamicKind(text); kind != "" {
			s.dynamic, s.dynamicFiles = "the inventory "+kind+" "+entry.Location, append(s.dynamicFiles, entry.Location)
		} else if text != "" {
			s.plain[source] = append(s.plain[source], entry.Location)
		}
	}
	return nil
}

// dynamicKind is "" for a plain file. Ansible tries to run any executable one, but only one that starts like a program can be.
func dynamicKind(text string) string {
	switch {
	case strings.HasPrefix(text, "#!") || strings.HasPrefix(text, "\x7fELF"):
		return "script"
	case pluginKey().MatchString(text):
		return "plugin of"
	}
	return ""
}

// plugins looks for code that may give variables or read the files in its own way.
func (s *survey) plugins(playbooks string) {
	config := s.Files.Config()
	for plugin := range strings.SplitSeq(cmp.Or(os.Getenv("ANSIBLE_VARS_ENABLED"), config["defaults.vars_plugins_enabled"]), ",") {
		if plugin = strings.TrimSpace(plugin); plugin != "" && !strings.HasSuffix(plugin, "host_group_vars") {
			s.hasPlugins, s.code = true, "the vars plugin "+plugin
		}
	}
	folders := []string{path.Join(playbooks, "vars_plugins"), path.Join(playbooks, "inventory_plugins")}
	for _, key := range []string{"defaults.vars_plugins", "defaults.inventory_plugins"} {
		folders = append(folders, bundle.RelativePaths(strings.Split(config[key], ":"))...)
	}
	for _, folder := range folders {
		if entries, _ := s.Source.List(folder); len(entries) > 0 {
			s.code, s.hasPlugins = "the plugins in "+folder, s.hasPlugins || !strings.Contains(folder, "inventory")
			for _, entry := range entries {
				if path.Ext(entry.Location) == ".py" {
					s.file(entry)
				}
			}
			if s.dynamic == "" && strings.Contains(folder, "inventory") && config["inventory.enable_plugins"] != "" {
				s.dynamic = s.code
				clear(s.plain) // any may be a plugin's
			}
		}
	}
}

func (s *survey) file(entry csar.Entry) string {
	var text []byte
	if content, err := s.open(entry.Location); err == nil { // Ansible reports one that cannot be read
		text, _ = io.ReadAll(content)
		content.Close()
	}
	fmt.Fprintf(s.hash, "%q %x\n", entry.Location, sha256.Sum256(text))
	if strings.HasPrefix(string(text), "$ANSIBLE_VAULT;") {
		s.hasVault, s.code = true, "the vault "+entry.Location
	} else {
		s.clear.Write(text)
	}
	return string(text)
}

package galaxy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/parser/csar"
	"opera/parser/yamldoc"
)

// requirements are all that a service asks of ansible-galaxy.
type requirements struct {
	files []requirementsFile
	// named holds the files of the service that those name: includes, tarballs and collections' folders.
	named []csar.Entry
	// key is the digest of both. Comments and line ends do not count.
	key string
}

type requirementsFile struct {
	location           string
	content            *yamldoc.Node
	roles, collections []*yamldoc.Node
}

// at is where problems with the requirements as a whole are shown.
func (r *requirements) at() diag.Position {
	return diag.Position{File: r.files[0].content.Position.File}
}

// readRequirements returns nil if there are none.
func readRequirements(source csar.Lister, problems *diag.List) *requirements {
	r := &requirements{}
	for _, folder := range []string{".", "roles", "collections"} {
		for _, name := range []string{"requirements.yml", "requirements.yaml"} {
			if file, found := readFile(source, path.Join(folder, name), problems); found {
				r.files = append(r.files, file)
			}
		}
	}
	if r.files == nil {
		return nil
	}
	hash := sha256.New()
	for _, file := range r.files {
		fmt.Fprintln(hash, file.location, file.content.Flow())
		r.follow(source, file.roles, false, problems)
		r.follow(source, file.collections, true, problems)
	}
	if err := hashFiles(hash, source, r.named); err != nil {
		problems.Errorf(r.at(), "%v", err)
	}
	r.key = hex.EncodeToString(hash.Sum(nil))
	return r
}

// readFile passes over a file that asks for nothing, such as conda's or Helm's of the same name.
func readFile(source csar.Lister, location string, problems *diag.List) (file requirementsFile, found bool) {
	file.location, file.content = location, readYAML(source, location, problems)
	if file.content == nil {
		return file, false
	}
	for _, key := range []string{"roles", "collections"} {
		if list := file.content.Get(key); list != nil && !list.Is(yamldoc.List) && !list.Is(yamldoc.Null) {
			problems.Errorf(list.Position, "%s must be a list, not %s", key, list.Kind).Hint("start each entry with a dash")
		}
	}
	file.roles = slices.Collect(cmp.Or(file.content.Get("roles"), file.content).Items())
	file.collections = slices.Collect(file.content.Get("collections").Items())
	if file.roles == nil && file.collections == nil {
		for key := range file.content.Entries() {
			if meant := diag.Closest(key.Text, slices.Values([]string{"roles", "collections"})); meant != "" && meant != key.Text {
				problems.Errorf(key.Position, "ansible-galaxy knows no %q", key.Text).Hint("did you mean %q?", meant)
			}
		}
		return file, false
	}
	return file, true
}

// readYAML returns nil for a file that is missing or has a problem.
func readYAML(source csar.Lister, location string, problems *diag.List) *yamldoc.Node {
	content, err := source.Open(location)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			problems.Errorf(diag.Position{}, "%v", err)
		}
		return nil
	}
	defer content.Close()
	root, found := yamldoc.Read(location, content)
	*problems = append(*problems, found...)
	return root
}

// follow notes the files of the service that entries name. To ansible-galaxy, only a collection may be a folder.
func (r *requirements) follow(source csar.Lister, entries []*yamldoc.Node, mayBeFolder bool, problems *diag.List) {
	for _, entry := range entries {
		include := entry.Get("include")
		given := cmp.Or(include, entry.Get("src"), entry.Get("source"), entry.Get("name"), entry)
		location, _, _ := strings.Cut(given.Text, ",")
		if location == "" || path.IsAbs(location) || strings.Contains(location, ":") {
			continue
		}
		if location = path.Clean(location); !fs.ValidPath(location) {
			problems.Errorf(given.Position, "%q %v", given.Text, csar.ErrOutside)
			continue
		}
		files, _ := source.ListAll(location) // most are names in Galaxy
		files = slices.DeleteFunc(csar.WithoutFolders(files), func(file csar.Entry) bool {
			return file.Location == csar.LockName || strings.HasPrefix(file.Location, Folder+"/")
		})
		if len(files) == 0 || files[0].Location != location && !mayBeFolder || slices.Contains(r.named, files[0]) {
			continue
		}
		if r.named = append(r.named, files...); include != nil {
			r.follow(source, slices.Collect(readYAML(source, location, problems).Items()), false, problems)
		}
	}
}

// hashFiles writes what tells files apart, whichever umask they were made under.
func hashFiles(to io.Writer, source csar.Lister, files []csar.Entry) error {
	for _, file := range files {
		content, err := source.Open(file.Location)
		if err != nil {
			return err
		}
		hash := sha256.New()
		_, err = io.Copy(hash, content)
		if content.Close(); err != nil {
			return err
		}
		fmt.Fprintf(to, "%q %t %x\n", file.Location, file.Mode&0o100 != 0, hash.Sum(nil))
	}
	return nil
}

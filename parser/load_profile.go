package parser

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/parser/csar"
	"opera/parser/normative"
	"opera/parser/yamldoc"
)

// publishedSimpleProfile is the name that OASIS's own copy of the profile gives itself.
const publishedSimpleProfile = "org.oasis-open.simple:2.0"

// A profileFinder searches files for profiles, only as far as needed.
type profileFinder struct {
	unread    []string          // likeliest first
	locations map[string]string // by profile name; nil before the first search
	libraries []string          // the roots of those that are searched too
}

func (u *unit) importProfile(name *yamldoc.Node) *unit {
	switch {
	case !u.isName(name):
		return nil
	case name.Text == normative.SimpleProfile || name.Text == publishedSimpleProfile:
		return u.simpleProfile()
	case name.Text == libraryName && !u.strict():
		return u.loadFile(libraryLocation, name.Position)
	}
	location := u.findProfile(name.Text)
	if location == "" {
		known := append(slices.Sorted(maps.Keys(u.profiles.locations)), normative.SimpleProfile)
		u.errorf(name.Position, "no file defines the profile %q", name.Text).
			Hint("put the profile beside the service").With(diag.GiveProfile).Suggest(name.Text, slices.Values(known))
		return nil
	}
	return u.loadFile(location, name.Position)
}

func (u *unit) findProfile(name string) string {
	p := u.parser
	f := &p.profiles
	if f.locations == nil {
		f.locations = map[string]string{}
		f.unread = p.profileCandidates(".")
		for folder := range p.options.ProfileFolders {
			f.unread = append(f.unread, p.profileCandidates(csar.ProfileRoot(folder))...)
		}
	}
	// A git library brings the profiles that it imports itself.
	if root := csar.RootOf(u.location); csar.IsRemote(root) && !csar.IsURL(root) && !slices.Contains(f.libraries, root) {
		f.libraries, f.unread = append(f.libraries, root), append(f.unread, p.profileCandidates(root)...)
	}
	// A profile's file may also be called as the profile is, without an extension.
	family, _, _ := strings.Cut(name, ":")
	if beside, err := csar.Resolve(p.entry.location, family); err == nil && f.locations[name] == "" && p.exists(beside) {
		f.unread = append(f.unread, beside)
	}
	for ; f.locations[name] == "" && len(f.unread) > 0; f.unread = f.unread[1:] {
		if found := p.profileOf(f.unread[0]); found != "" && f.locations[found] == "" {
			f.locations[found] = f.unread[0]
		}
	}
	return f.locations[name]
}

// profileCandidates lists the YAML files below root: those beside the entry
// file, then the shallowest, and those called "profile" before their neighbours.
func (p *parser) profileCandidates(root string) []string {
	entries, _ := p.files.List(root) // What cannot be listed holds no profile.
	var locations []string
	for _, entry := range entries {
		if entry.Size <= yamldoc.MaxSize && hasWord(".yaml .yml .tosca", strings.ToLower(path.Ext(entry.Location))) {
			locations = append(locations, entry.Location)
		}
	}
	rank := func(location string) int {
		rank := 2 * (1 + strings.Count(location, "/"))
		if csar.Dir(location) == csar.Dir(p.entry.location) {
			rank = 0
		}
		if !strings.Contains(path.Base(location), "profile") {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(locations, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	return locations
}

// profileOf returns the name of the profile that a file defines, or "". It
// parses only that line, since most files define none.
func (p *parser) profileOf(location string) string {
	file, err := p.files.Open(location)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, err := yamldoc.ReadText(file)
	p.onTime(p.entry.root.Position)
	if err != nil || !strings.Contains(text, versionKey) {
		return ""
	}
	_, rest, _ := strings.Cut("\n"+strings.Replace(text, "profile :", "profile:", 1), "\nprofile:")
	rest, _, _ = strings.Cut(rest, "\n")
	line, _ := yamldoc.Parse(&diag.File{Text: "profile:" + rest})
	if name := line.Get("profile"); name.IsScalar() {
		return name.Text
	}
	return ""
}

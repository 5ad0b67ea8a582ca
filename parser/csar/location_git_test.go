package csar

import "testing"

func TestGitRepositoriesAreKnownByTheirURL(t *testing.T) {
	for repository, want := range map[string]string{
		"git+https://host/lib#v1":          "git+https://host/lib#v1:/a.yaml",
		"https://host/lib.git":             "git+https://host/lib.git#:/a.yaml",
		"https://host/lib#release/1:types": "git+https://host/lib#release/1:/types/a.yaml",
		"git@host:team/lib.git#main":       "git+git@host:team/lib.git#main:/a.yaml",
		"ssh://git@host:2222/lib":          "git+ssh://git@host:2222/lib#:/a.yaml",
		"file:///srv/lib#main":             "git+file:///srv/lib#main:/a.yaml",
		"https://host/tosca":               "https://host/tosca/a.yaml",
		"file:///vendor/lib.git":           "vendor/lib.git/a.yaml",
	} {
		if got, err := Resolve("service.yaml", InRepository(repository, "a.yaml")); got != want || err != nil {
			t.Errorf("%s gives %q, %v, not %q", repository, got, err, want)
		}
	}
}

func TestPathsStayInAGitRepository(t *testing.T) {
	const root = "git+https://host/lib#v1:/"
	for reference, want := range map[string]string{"b.yaml": "types/b.yaml", "../roles": "roles", "/c.yaml": "c.yaml", "file:///c.yaml": "c.yaml"} {
		if got, err := Resolve(root+"types/a.yaml", reference); got != root+want || err != nil {
			t.Errorf("%s gives %q, %v", reference, got, err)
		}
	}
	for reference, want := range map[string]string{
		"../../x":                              "leads outside",
		"git+https://host/other#v1:../x":       "leads outside",
		"profiles:0/x":                         "cannot name the local file",
		"git+file:///srv/lib#main:x":           "cannot name a repository on this machine",
		"git+https://ann:pw@host/lib#v1:x":     "may not hold a login",
		"git+https://host/lib#--upload-pack:x": "not a git ref",
		"git+ext::sh#v1:x":                     "not valid",
		"git+https://host/lib#v1":              "names no file",
	} {
		_, err := Resolve(root+"types/a.yaml", reference)
		wantError(t, err, want)
	}
}

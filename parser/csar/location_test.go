package csar

import (
	"strings"
	"testing"
)

func TestResolve(t *testing.T) {
	const remote = "https://example.org/lib/a.yaml"
	for _, c := range [][3]string{
		{"defs/a.yaml", "b.yaml", "defs/b.yaml"},
		{"defs/a.yaml", "../run/./b.sh", "run/b.sh"},
		{"defs/a.yaml", "/run/b.sh", "run/b.sh"},
		{"defs/a.yaml", "/", "."},
		{"defs/a.yaml", `..\run\b.sh`, "run/b.sh"},
		{"defs/a.yaml", "file:b%20c.yaml", "defs/b c.yaml"},
		{"defs/a.yaml", "file:///b.yaml", "b.yaml"},
		{"a.yaml", remote + "#part", remote},
		{"a.yaml", "builtin:types.yaml", "builtin:/types.yaml"},
		{"builtin:/web/types.yaml", "../create.yaml", "builtin:/create.yaml"},
		{"profiles:1/db/a.yaml", "/b.yaml", "profiles:1/b.yaml"},
		{remote, "../b c.yaml", "https://example.org/b%20c.yaml"},
		{remote, "/etc/b.yaml", "https://example.org/etc/b.yaml"},
	} {
		if got, err := Resolve(c[0], c[1]); got != c[2] || err != nil {
			t.Errorf("%q in %s is %q, %v; want %q", c[1], c[0], got, err, c[2])
		}
	}
	for _, c := range [][3]string{
		{"a.yaml", "../b.yaml", "leads outside"},
		{"defs/a.yaml", "/../b.yaml", "leads outside"},
		{"profiles:0/a.yaml", "../b.yaml", "leads outside"},
		{"a.yaml", "builtin:/../b.yaml", "leads outside"},
		{"a.yaml", "", "empty"},
		{"a.yaml", "ftp://example.org/b.yaml", "cannot fetch ftp://"},
		{"a.yaml", "https://user:hidden@example.org/b.yaml", "may not hold a login"},
		{remote, "file:///b.yaml", "a remote file cannot name"},
		{remote, "profiles:0/b.yaml", "a remote file cannot name"},
	} {
		_, err := Resolve(c[0], c[1])
		if wantError(t, err, c[2]); strings.Contains(err.Error(), "hidden") {
			t.Errorf("the password is in %q", err)
		}
	}
}

func TestInRepository(t *testing.T) {
	for _, c := range [][3]string{
		{"https://example.org/repo", "a/b.yaml", "https://example.org/repo/a/b.yaml"},
		{"https://example.org/repo/", "/b.yaml", "https://example.org/repo/b.yaml"},
		{"https://example.org/repo", "https://example.net/b.yaml", "https://example.net/b.yaml"},
		{"vendor", "b.yaml", "defs/vendor/b.yaml"},
		{"file:vendor/", "file:b.yaml", "defs/vendor/b.yaml"},
	} {
		if got, err := Resolve("defs/a.yaml", InRepository(c[0], c[1])); got != c[2] || err != nil {
			t.Errorf("%q in the repository %s is %q, %v; want %q", c[1], c[0], got, err, c[2])
		}
	}
}

func FuzzResolve(f *testing.F) {
	f.Add("../a/b.yaml")
	f.Add("file:%2e%2e/%2e%2e/a")
	f.Add("//example.net/a")
	f.Fuzz(func(t *testing.T, reference string) {
		if location, err := Resolve("defs/a.yaml", reference); err == nil && !IsURL(location) && leavesRoot(location) {
			t.Errorf("%q leaves the root as %q", reference, location)
		}
		if location, err := Resolve("https://example.org/a.yaml", reference); err == nil && !IsURL(location) && !strings.HasPrefix(location, BuiltinRoot) {
			t.Errorf("%q in a remote file is the local %q", reference, location)
		}
	})
}

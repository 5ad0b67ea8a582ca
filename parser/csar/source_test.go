package csar

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
)

func TestEveryFormReadsAlike(t *testing.T) {
	files := []fixture{
		metaFor("defs/main.yaml"), file("defs/main.yaml", definitions), {"run/a.sh", "echo", 0o755},
		file("run/deep/b é.txt", "b"), file("run-not/c", "c"), file("run.d", "d"),
		file(".git/config", ""), file("run/.opera/state", ""), file("__MACOSX/._a", ""),
		link("alias.sh", "run/a.sh"), link("more", "run/deep"), link("run/loop", ".."), link("dangling", "nowhere"),
	}
	eachForm(t, files, func(t *testing.T, name string) {
		source := opened(t, name, Options{})
		if source.Entry != "defs/main.yaml" || source.Meta.CreatedBy != "test" {
			t.Errorf("got the entry %q and %+v", source.Entry, source.Meta)
		}
		wantListing(t, source, ".", "TOSCA-Metadata/TOSCA.meta alias.sh defs/main.yaml more/b é.txt run-not/c run.d run/a.sh run/deep/b é.txt")
		wantListing(t, source, "run/deep", "run/deep/b é.txt")
		wantText(t, source, "alias.sh", "echo")
		wantText(t, source, "more/b é.txt", "b")
		if entries, _ := source.List("run/a.sh"); !slices.Equal(entries, []Entry{{"run/a.sh", 4, 0o755}}) {
			t.Errorf("got %+v", entries)
		}
		for _, missing := range []string{"absent", "run.d/below", "dangling"} {
			_, openErr := source.Open(missing)
			_, listErr := source.List(missing)
			if !errors.Is(openErr, fs.ErrNotExist) || !errors.Is(listErr, fs.ErrNotExist) {
				t.Errorf("%s gives %v and %v", missing, openErr, listErr)
			}
		}
		_, err := source.Open("run")
		wantError(t, err, "is a folder")
	})
}

func TestEntryWithoutMeta(t *testing.T) {
	files := []fixture{file("inputs.yaml", "a: 1\n"), file("main.yml", "\ufeff# note\r\n"+definitions), file("lib/types.yaml", definitions)}
	eachForm(t, files, func(t *testing.T, name string) {
		if source := opened(t, name, Options{}); source.Entry != "main.yml" || source.Meta != nil {
			t.Errorf("got the entry %q and %+v", source.Entry, source.Meta)
		}
	})
}

func TestAnUnfurlEnsembleIsLeftForTheParserToName(t *testing.T) {
	files := []fixture{file("config.yaml", "apiVersion: v1\n"), file("ensemble.yaml", "apiVersion: unfurl/v1alpha1\nkind: Ensemble\n")}
	eachForm(t, files, func(t *testing.T, name string) {
		if source := opened(t, name, Options{}); source.Entry != "ensemble.yaml" {
			t.Errorf("got the entry %q", source.Entry)
		}
	})
}

func TestSourcesThatAreRefused(t *testing.T) {
	const xml = `<?xml version="1.0"?><Definitions/>`
	for want, files := range map[string][]fixture{
		"several TOSCA files at its top (a.yaml, b.yaml)": {file("a.yaml", definitions), file("b.yaml", definitions)},
		"holds no TOSCA service":                          {file("readme.txt", "")},
		`gives "gone.yaml" as Entry-Definitions`:          {metaFor("gone.yaml"), file("a.yaml", definitions)},
		"leads outside":                                   {metaFor("../a.yaml"), file("a.yaml", definitions)},
		"remove one":                                      {metaFor("a.yaml"), file("TOSCA.meta", "CSAR-Version: 2.0\n"), file("a.yaml", definitions)},
		"line 1 is not of the form":                       {file("TOSCA.meta", "nonsense\n"), file("a.yaml", definitions)},
		"TOSCA 1.0 XML":                                   {metaFor("Definitions/a.tosca"), file("Definitions/a.tosca", xml)},
		"is a web page":                                   {metaFor("a.yaml"), file("a.yaml", "<!-- a -> b -->\n<!DOCTYPE html>\n<html>")},
		"of the kind <Error>":                             {metaFor("a.yaml"), file("a.yaml", `<?xml version="1.0"?><Error/>`)},
		"no TOSCA service":                                {file("index.html", "<html>"), file("pom.xml", "<project/>")},
		"is TOSCA 1.0 XML":                                {file("Definitions/a.tosca", xml), file("readme.txt", "")},
	} {
		t.Run(want, func(t *testing.T) {
			eachForm(t, files, func(t *testing.T, name string) {
				_, err := Open(name, Options{})
				wantError(t, err, want)
			})
		})
	}
}

func TestRootOfABareTemplate(t *testing.T) {
	dir := folderOf(t, metaFor("defs/main.yaml"), file("defs/main.yaml", definitions), file("defs/other.yaml", definitions))
	for name, want := range map[string]struct {
		root, entry string
		hasMeta     bool
	}{
		"defs/main.yaml":  {dir, "defs/main.yaml", true},
		"defs/other.yaml": {filepath.Join(dir, "defs"), "other.yaml", false},
	} {
		source := opened(t, filepath.Join(dir, name), Options{})
		if source.Kind != Template || source.Root != want.root || source.Entry != want.entry || (source.Meta != nil) != want.hasMeta {
			t.Errorf("%s gives %s, %s, %s and %+v", name, source.Kind, source.Root, source.Entry, source.Meta)
		}
	}
}

func TestReadsStayInTheRoot(t *testing.T) {
	dir := folderOf(t, file("outside.txt", "kept"), file("app/main.yaml", definitions), link("app/out", "../outside.txt"))
	template := filepath.Join(dir, "app/main.yaml")
	source := opened(t, template, Options{})
	wantListing(t, source, ".", "main.yaml out")
	for _, location := range []string{"out", "../outside.txt", filepath.Join(dir, "outside.txt")} {
		if _, err := source.Open(location); !errors.Is(err, ErrOutside) {
			t.Errorf("%s gives %v", location, err)
		}
	}
	wantText(t, opened(t, template, Options{Standard: true}), "../outside.txt", "kept")
	if _, err := opened(t, filepath.Dir(template), Options{Standard: true}).Open("../outside.txt"); !errors.Is(err, ErrOutside) {
		t.Errorf("a CSAR's root does not hold under Standard: %v", err)
	}
}

func TestPipesDoNotHang(t *testing.T) {
	dir := folderOf(t, file("main.yaml", definitions))
	check(t, syscall.Mkfifo(filepath.Join(dir, "pipe.yaml"), 0o600))
	source := opened(t, dir, Options{})
	wantListing(t, source, ".", "main.yaml")
	_, err := source.Open("pipe.yaml")
	wantError(t, err, "is a pipe")
	_, err = Open(filepath.Join(dir, "pipe.yaml"), Options{})
	wantError(t, err, "is a pipe")
}

func TestProfileFoldersAndBuiltins(t *testing.T) {
	profiles := folderOf(t, file("db/profile.yaml", "db"))
	source := opened(t, folderOf(t, file("main.yaml", definitions)), Options{
		ProfilePaths: []string{profiles},
		Builtin:      fstest.MapFS{"web/types.yaml": {Data: []byte("web")}},
	})
	wantListing(t, source, ProfileRoot(0), "profiles:0/db/profile.yaml")
	wantText(t, source, "profiles:0/db/profile.yaml", "db")
	wantListing(t, source, BuiltinRoot, "builtin:/web/types.yaml")
	wantText(t, source, "builtin:/web/types.yaml", "web")
	if got := source.Display("profiles:0/db/profile.yaml"); got != filepath.Join(profiles, "db/profile.yaml") {
		t.Errorf("displayed as %s", got)
	}
	if _, err := source.Open("profiles:1/db/profile.yaml"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a folder that was not given yields %v", err)
	}
}

func TestLinksThatMultiplyAreRefused(t *testing.T) {
	files := []fixture{file("main.yaml", definitions), file("d0/a", "")}
	for depth := range 4 {
		for i := range 12 {
			files = append(files, link(fmt.Sprintf("d%d/%d", depth+1, i), fmt.Sprintf("../d%d", depth)))
		}
	}
	_, err := opened(t, folderOf(t, files...), Options{}).List(".")
	wantError(t, err, "limit of 10000 times")
}

func TestRunsOfZerosAreKept(t *testing.T) {
	zeros := strings.Repeat("\x00", 1<<20)
	eachArchive(t, []fixture{file("main.yaml", definitions), file("a", zeros+"a"), file("b", zeros)}, func(t *testing.T, name string) {
		source := opened(t, name, Options{})
		wantText(t, source, "a", zeros+"a")
		wantText(t, source, "b", zeros)
	})
}

package csar

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const fullMeta = `TOSCA-Meta-Version: 1.0
CSAR-Version: 1.1
Created-By: Winery
  3.0.0 
Entry-Definitions: defs/ma
 in.yaml
Other-Definitions: a.yaml "b c.yaml"
 defs\d.yaml

Name: defs/main.yaml
Content-Type: application/vnd.oasis.tosca.definitions
`

func TestMetaAsPeopleSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(fullMeta)
	check(t, err)
	want := &Meta{
		FileVersion: "1.0", CSARVersion: "1.1", CreatedBy: "Winery 3.0.0", EntryDefinitions: "defs/main.yaml",
		OtherDefinitions: []string{"a.yaml", "b c.yaml", "defs/d.yaml"},
	}
	for name, text := range map[string]string{
		"plain":   fullMeta,
		"CRLF":    strings.ReplaceAll(fullMeta, "\n", "\r\n"),
		"CR":      strings.ReplaceAll(fullMeta, "\n", "\r"),
		"BOM":     "\ufeff" + fullMeta,
		"UTF-16":  utf16,
		"as YAML": "---\n# comment\n" + strings.Replace(fullMeta, "CSAR-Version: 1.1", "\nCSAR-Version: \"1.1\"", 1),
	} {
		source := opened(t, folderOf(t, file("TOSCA.meta", text), file("defs/main.yaml", definitions)), Options{})
		if !reflect.DeepEqual(source.Meta, want) {
			t.Errorf("%s gives %+v", name, source.Meta)
		}
	}
}

func TestOnlyTheStandardNeedsACompleteMeta(t *testing.T) {
	dir := folderOf(t, file("TOSCA.meta", "CSAR-Version: 1.1\n"), file("main.yaml", definitions))
	if source := opened(t, dir, Options{}); source.Entry != "main.yaml" {
		t.Errorf("got the entry %q", source.Entry)
	}
	_, err := Open(folderOf(t, file("TOSCA.meta", "")), Options{})
	wantError(t, err, "Entry-Definitions")
	_, err = Open(dir, Options{Standard: true})
	wantError(t, err, "TOSCA-Meta-File-Version")
}

func TestOnlyTheFirstBlockOfMetaIsBounded(t *testing.T) {
	manyFiles := fullMeta + strings.Repeat("\nName: a\nContent-Type: b\n", maxMetaBytes/4)
	opened(t, folderOf(t, file("TOSCA.meta", manyFiles), file("defs/main.yaml", definitions)), Options{})
	_, err := Open(folderOf(t, file("TOSCA.meta", "Other-Definitions: "+strings.Repeat("a ", maxMetaBytes))), Options{})
	wantError(t, err, "limit of 1 MiB")
}

func FuzzMeta(f *testing.F) {
	f.Add(fullMeta)
	f.Fuzz(func(t *testing.T, text string) {
		meta, err := parseMeta(text)
		if err != nil {
			return
		}
		for _, location := range meta.OtherDefinitions {
			if leavesRoot(location) {
				t.Errorf("%q leaves the root", location)
			}
		}
	})
}

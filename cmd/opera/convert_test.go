package main

import (
	"os"
	"strings"
	"testing"
)

func TestXMLCSARConvertsAndDeploys(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, t.TempDir())
	s.zipAsWinery("../../testdata/xml-csar", "old.csar")

	refusal, err := s.command("opera", "deploy", "old.csar").CombinedOutput()
	if exitCode(err) != 1 || !strings.Contains(string(refusal), "opera convert") {
		t.Errorf("deploy of XML gives %v: %s", err, refusal)
	}
	if listed := s.must("convert", "old.csar", "-o", "new"); !strings.Contains(listed, `Plan "build"`) || !strings.Contains(listed, "is a WAR") {
		t.Errorf("the plan or the WAR is not listed in:\n%s", listed)
	}
	if err := s.command("opera", "convert", "old.csar", "-o", "new").Run(); exitCode(err) != 1 {
		t.Errorf("converting over the first result gives %v", err)
	}
	s.must("validate", "--standard", "new")

	s.must("deploy", "new", "--input", "parent="+s.dir)
	if page := s.read("guestbook/page.txt"); page != "Guests & friends\nLovely weather\nGood soup\n" {
		t.Errorf("the page is %q", page)
	}
	if outputs := s.outputValues(); outputs["Page"] != s.path("guestbook/page.txt") || outputs["Entries"] != 3.0 {
		t.Errorf("the outputs are %v", outputs)
	}
	s.must("undeploy")
	if _, err := os.Stat(s.path("guestbook")); !os.IsNotExist(err) {
		t.Errorf("the folder is left: %v", err)
	}
}

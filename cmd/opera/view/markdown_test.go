package view

import (
	"fmt"
	"strings"
	"testing"

	"opera/workflow"
)

func TestAPlanAsMarkdownKeepsTextAsTextAndFitsAComment(t *testing.T) {
	plan := &workflow.Plan{Changes: []workflow.Change{{Name: "app", Action: workflow.Rerun, Reasons: []string{"a|b\n`c` @all <!--"}}}}
	for i := range 5000 {
		plan.Changes = append(plan.Changes, workflow.Change{Name: fmt.Sprint("web_", i), Action: workflow.Create})
	}
	plan.Changes = append(plan.Changes, workflow.Change{Name: "db", Action: workflow.Delete})
	comment := string(PlanAsMarkdown(plan, "shop"))
	for _, want := range []string{"5000 to create", "|---|\n| `db` | **delete** |", "| `` a\\|b `c` @all <!-- `` |", " more, which `opera plan` shows."} {
		if !strings.Contains(comment, want) {
			t.Errorf("no %q in:\n%.500s", want, comment)
		}
	}
	if len(comment) > 65_536 {
		t.Errorf("it has %d bytes", len(comment))
	}
}

package terraform

import (
	"strings"
	"testing"
)

func TestAPlanHidesEachValueThatItTakesFromTheState(t *testing.T) {
	const plan = `-/+ resource "terraform_data" "a" {
      ~ input  = "old -> \"old\"" -> "new" # forces replacement
      ~ pin    = 4711 -> (known after apply)
      + more   = "new"
      - "a b"  = {
          - list = [
              - "old",
            ]
        } -> null
      ~ script = <<-EOT
            old
          + old
            EOT old
        EOT -> (known after apply)
      + text   = <<-EOT
            new
        EOT
    }`
	want := strings.NewReplacer(`"old -> \"old\""`, "(sensitive)", "4711", "(sensitive)", `"old"`, "(sensitive)",
		"  EOT old", "(sensitive)", "+ old", "(sensitive)", "  old\n", "(sensitive)\n").Replace(plan)
	var hider formerHider
	lines := strings.Split(plan, "\n")
	for i, line := range lines {
		lines[i] = hider.hide(line)
	}
	if got := strings.Join(lines, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

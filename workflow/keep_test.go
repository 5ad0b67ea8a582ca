package workflow

import (
	"testing"

	"opera/internal/diag"
)

func keptLarge(t *testing.T) *rig {
	r := deployed(t, plainDB)
	r.nodes(largeDB)
	r.must(asking{Command: Update, Keep: []string{"db"}})
	r.ran("")
	r.settled()
	return r
}

func TestAKeptDifferenceShowsAndNeverReachesDelete(t *testing.T) {
	r := keptLarge(t)
	r.nodes("db: { type: Part, properties: { size: 2, greeting: hi } }")
	r.must(update)
	r.ran("db stop, db configure, db start")
	r.contains("what is kept", r.described().Nodes[0].Kept, "size")
	r.must(undeploy)
	r.gave("db delete", "size", "1")
}

func TestKeepingIsLifted(t *testing.T) {
	isLifted := func(r *rig) {
		t.Helper()
		if r.settled(); r.described().Nodes[0].Kept != nil {
			t.Errorf("still kept: %v", r.described().Nodes[0].Kept)
		}
	}
	r := keptLarge(t)
	r.must(asking{Command: Update, Replace: []string{"db"}})
	r.gave("db delete", "size", "1")
	r.gave("db create", "size", "2")
	isLifted(r)

	r = keptLarge(t)
	r.nodes(plainDB)
	r.must(update)
	r.ran("")
	isLifted(r)

	r = keptLarge(t)
	r.nodes("db: { type: Part, properties: { size: 3 } }")
	r.contains("the error", r.mustFail(update, diag.NeedsConsent), "size: 1 → 3")
}

func TestANodeCannotBeKeptOnAHostThatGoes(t *testing.T) {
	r := deployed(t, plainDB, dbGuest)
	r.nodes(largeDB, dbGuest)
	r.mustFail(asking{Command: Update, Keep: []string{"guest"}, AllowDelete: AllowDelete{All: true}}, diag.Refused)
	r.ran("")
}

func TestADroppedNodeIsKeptUntilItIsNamed(t *testing.T) {
	r := deployed(t, plainDB, spare)
	r.nodes(plainDB)
	r.must(asking{Command: Update, Keep: []string{"spare"}})
	r.must(destroy)
	r.ran("")
	r.must(allowing("spare"))
	r.ran("spare stop, spare delete")
}

func TestAnEditedCreateNeedsAChoiceThatConsentDoesNotMake(t *testing.T) {
	for want, answer := range map[string]asking{
		"db stop, db delete, db create, db configure, db start": {Replace: []string{"db"}},
		"db stop, db create, db configure, db start":            {Rerun: []string{"db"}},
		"": {Keep: []string{"db"}},
	} {
		r := deployed(t, plainDB)
		r.write("create.yaml", playbookUsing("size seed")+"# a comment\n")
		for _, request := range []asking{update, destroy, allowing("db")} {
			r.contains("the error", r.mustFail(request, diag.NeedsChoice), `"kind":"rerun"`, `"kind":"keep"`, `"kind":"replace"`)
			r.ran("")
		}
		answer.Command = Update
		r.must(answer)
		r.ran(want)
		r.holds("db started")
		r.settled()
	}
}

func TestARotatedSecretCostsNoNodeAndReachesDelete(t *testing.T) {
	r := newRig(t)
	r.write("create.yaml", playbookUsing("size password"))
	r.write("delete.yaml", playbookUsing("size password"))
	r.service([]string{"db: { type: Part, properties: { password: { get_input: password } } }"}, "inputs: { password: { type: string } }")
	r.must(asking{Command: Deploy, Inputs: Inputs{Values: map[string]string{"password": "first-secret"}}})
	rotated := Inputs{Values: map[string]string{"password": "second-secret"}}
	r.mustFail(asking{Command: Update, Inputs: rotated, AllowDelete: AllowDelete{All: true}}, diag.NeedsChoice)
	r.must(asking{Command: Update, Inputs: rotated, Keep: []string{"db"}})
	r.ran("")
	r.settled()
	r.must(undeploy)
	r.ran("db stop, db delete")
	r.gave("db delete", "password", "second-secret")
}

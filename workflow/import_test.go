package workflow

import (
	"testing"

	"opera/internal/diag"
)

func correcting(node, id string) asking {
	return asking{Command: Adopt, Node: node, Attributes: map[string]string{"id": id}}
}

func TestCorrectingAnAttributeLeavesTheRestOfARecord(t *testing.T) {
	r := keptLarge(t)
	r.must(correcting("db", "i-7"))
	r.must(undeploy)
	r.gave("db delete", "size", "1")
	r.gave("db delete", "id", "i-7")

	r = deployed(t, plainDB)
	r.nodes("db: { type: Part, properties: { greeting: hi } }")
	r.must(correcting("db", "i-7"))
	r.failing("db_0 configure")
	r.mustFail(update, diag.Failed)
	r.must(correcting("db", "i-8"))
	r.failing()
	r.must(update)
	r.ran("db configure, db start")

	r = atItsCanary(t)
	r.must(correcting("web_2", "i-7"))
	r.must(asking{Command: Promote})
	r.gave("web_2 configure", "greeting", "hi")
}

func TestAnImportEndsNoProtection(t *testing.T) {
	r := builtinRig(t)
	r.service([]string{plainDB}, policy("Protect", "db", ""))
	r.must(deploy)
	r.nodes(plainDB, spare)
	r.must(asking{Command: Adopt, Node: "spare"})
	r.mustFail(undeploy, diag.Protected)
	r.must(update)
	r.must(undeploy)
}

func TestAnImportDoesNotPassForACanary(t *testing.T) {
	r := atItsCanary(t)
	r.service(append(webs("Part", 3, "untried"), spare), policy("Rollout", "web", "canary: 1"))
	r.must(asking{Command: Adopt, Node: "spare"})
	r.mustFail(asking{Command: Promote}, diag.Refused)
}

func TestARollbackSparesWhatAnImportPutInANodesPlace(t *testing.T) {
	r := deployed(t, plainDB)
	r.nodes(largeDB)
	r.must(asking{Command: Adopt, Node: "db"})
	r.must(rollback)
	r.ran("")
}

func TestImportAsTheFirstCommand(t *testing.T) {
	r := newRig(t)
	r.nodes(plainDB, "app: { type: Part, properties: { peer: { get_attribute: [ db, id ] } }, requirements: [ dependency: db ] }")
	r.mustFail(asking{Command: Adopt, Node: "db", Attributes: map[string]string{"port": "banana"}}, diag.Invalid)
	r.must(asking{Command: Adopt, Node: "db", Attributes: map[string]string{"id": "i-7"}})
	r.ran("")
	r.failing("app_0 start")
	r.mustFail(asking{Command: Deploy, Rollback: true}, diag.Failed)
	r.ran("app create, app configure, app start, app stop, app delete")
	r.gave("app configure", "peer", "i-7")
	r.failing()
	r.must(resume)
	r.settled()
	r.must(undeploy)
	r.gave("db delete", "id", "i-7")
}

func TestARollbackDeletesNoImportedNode(t *testing.T) {
	r := deployed(t, spare)
	r.nodes(spare, plainDB)
	r.must(asking{Command: Adopt, Node: "db"})
	r.settled()
	r.must(rollback)
	r.ran("")
	r.holds("spare started, db started")
}

package workflow

import (
	"testing"

	"opera/internal/diag"
)

const scalableWeb = "web: { type: Part, capabilities: { scalable: { properties: { min_instances: 1, max_instances: 4 } } } }"

func scaleWeb(count int) asking { return asking{Command: Scale, Node: "web", Count: count} }

func TestScalingDeletesOnlyInstancesAndTheirGuests(t *testing.T) {
	guest := "guest: { type: Part, requirements: [ host: web ] }"
	r := deployed(t, scalableWeb, guest, "db: { type: Part }")
	r.service([]string{scalableWeb, guest})
	r.must(asking{Command: Update, Keep: []string{"db"}})
	r.must(scaleWeb(2))
	r.ran("web_1 create, web_1 configure, web_1 start, guest_1 create, guest_1 configure, guest_1 start")
	r.must(scaleWeb(1))
	r.ran("guest_1 stop, guest_1 delete, web_1 stop, web_1 delete")
}

func TestScalingAppliesNoChangeThatWasHeldBack(t *testing.T) {
	r := deployed(t, scalableWeb, "db: { type: Part }")
	r.service([]string{scalableWeb, "db: { type: Part, properties: { greeting: hi } }"})
	r.must(asking{Command: Update, Target: []string{"web"}})
	r.mustFail(scaleWeb(2), diag.Refused)
	r.failing("db_0 start")
	r.mustFail(update, diag.Failed)
	r.mustFail(scaleWeb(2), diag.Refused)
	r.failing("web_1 start")
	r.must(update)
	r.contains("the error", r.mustFail(scaleWeb(2), diag.Failed), `"scale","node":"web","count":2`)
	r.failing()
	r.must(scaleWeb(2))
	r.ran("web_1 start")
}

func TestANewCountInTheTemplateEndsAnEarlierScaling(t *testing.T) {
	r := newRig(t)
	r.service([]string{"web: { type: Part, capabilities: { scalable: { properties: { max_instances: 4, default_instances: { get_input: n } } } } }"},
		"inputs: { n: { type: integer, default: 1 } }")
	r.must(deploy)
	r.must(scaleWeb(2))
	r.settled()
	r.must(asking{Command: Update, Inputs: Inputs{Values: map[string]string{"n": "3"}}})
	r.ran("web_2 create, web_2 configure, web_2 start")
	r.settled()
	r.must(scaleWeb(2))
	r.ran("web_2 stop, web_2 delete")
}

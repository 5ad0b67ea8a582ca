package queue

import "encoding/json"

// orderFromFormat1 drops from a flat order what opera itself sent with every
// command. Any other field that the command does not take fails the run, since
// an undeploy with a target must not delete every node.
func orderFromFormat1(flat map[string]json.RawMessage) map[string]json.RawMessage {
	order := map[string]json.RawMessage{"untrusted": flat["untrusted"]}
	delete(flat, "untrusted")
	delete(flat, "save_plan")
	if string(flat["inputs"]) == "{}" {
		delete(flat, "inputs")
	}
	switch string(flat["command"]) {
	case `"forget"`, `"drift"`:
		delete(flat, "allow_delete")
	case `"scale"`:
		if flat["count"] == nil {
			flat["count"] = json.RawMessage("0")
		}
	}
	order["ask"], _ = json.Marshal(flat) // It was decoded from JSON.
	return order
}

package terraform

import (
	"fmt"
	"testing"
)

func TestWhichMachinesAPlanRemakes(t *testing.T) {
	resource := func(actions, values string) string {
		return fmt.Sprintf(`{"mode": "managed", "change": {"actions": [%s], "before": {"net": %q}}}`, actions, values)
	}
	const replace, keep = `"delete", "create"`, `"no-op"`
	for want, cases := range map[string][]string{
		"map[192.0.2.1:true]": {resource(replace, "ip=192.0.2.1/24")},
		"map[192.0.2.1:false]": {
			resource(replace, "192.0.2.1") + "," + resource(keep, "192.0.2.1"),
			resource(replace, "192.0.2.10"),
			resource(`"create"`, "192.0.2.1"),
		},
		"map[]": {
			resource(replace, "a bucket") + "," + resource(keep, "192.0.2.1:22"),
			resource(`"create"`, "192.0.2.1") + "," + resource(`"update"`, "192.0.2.1"),
			resource(`"delete"`, "192.0.2.1"),
		},
	} {
		for _, resources := range cases {
			var p plan
			if err := decode([]byte(`{"resource_changes": [`+resources+`]}`), &p); err != nil {
				t.Fatal(err)
			}
			if got := fmt.Sprint(p.remakes([]string{"192.0.2.1"})); got != want {
				t.Errorf("%s remakes %s, want %s", resources, got, want)
			}
		}
	}
}

package rest

import (
	"maps"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"opera/daemon/api"
	"opera/workflow"
)

// consentSchema stands in for workflow.AllowDelete, whose JSON is not its fields.
type consentSchema struct{}

func (consentSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Description: "Consent to delete or replace all nodes, or the named ones.",
		OneOf:       []*huma.Schema{{Type: huma.TypeBoolean}, {Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString}}},
	}
}

func describeConsent(document *huma.OpenAPI) {
	document.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[workflow.AllowDelete](), reflect.TypeFor[consentSchema]())
}

// describeRequests documents the bodies that workflow.DecodeRequest checks. It
// comes after their routes, so that the library does not check them too.
func describeRequests(document *huma.OpenAPI) {
	registry := document.Components.Schemas
	options := huma.SchemaFromType(registry, reflect.TypeFor[api.RunOptions]()).Properties
	var runs, plans, diffs []*huma.Schema
	for _, request := range workflow.EmptyRequests() {
		run := huma.SchemaFromType(registry, reflect.TypeOf(request).Elem())
		run.Title, run.Required = reflect.TypeOf(request).Elem().Name(), append(run.Required, "command")
		run.Properties["command"] = &huma.Schema{Type: huma.TypeString, Enum: []any{string(request.Command())}}
		run.Properties["only_if_idle"] = options["only_if_idle"]
		if (api.RunRequest{Request: request}).ReadsSource() {
			run.Properties["source"] = options["source"]
		}
		switch request.(type) {
		case *workflow.RedeployRequest, *workflow.InvokeRequest:
			run.Properties["inputs_of"] = options["inputs_of"]
		}
		if run.Properties["source"] != nil && request.Command() != workflow.Adopt {
			diff := *run
			diff.Properties = map[string]*huma.Schema{"command": run.Properties["command"], "source": options["source"], "inputs": run.Properties["inputs"]}
			diffs = append(diffs, &diff)
		}
		plan := *run
		plan.Properties = maps.Clone(run.Properties)
		plan.Properties["save_plan"], plan.Properties["diff"] = options["save_plan"], options["diff"]
		runs, plans = append(runs, run), append(plans, &plan)
	}
	for route, requests := range map[string][]*huma.Schema{"runs": runs, "plan": plans, "diff": diffs} {
		document.Paths[api.Prefix+"/deployments/{name}/"+route].Post.RequestBody.Content["application/json"].Schema = &huma.Schema{OneOf: requests}
	}
}

package client

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"opera/explain"
	"opera/workflow"
)

// A Deployment is one of the daemon's. See workflow.Deployment for its methods.
type Deployment struct {
	client *Client
	path   string
	pack   Packer
}

// Deployment returns the deployment of this name, which need not exist yet.
func (c *Client) Deployment(name string, pack Packer) *Deployment {
	return &Deployment{client: c, path: deploymentPath(name), pack: pack}
}

func get[T any](ctx context.Context, d *Deployment, path string, query url.Values) (T, error) {
	return ask[T](ctx, d.client, call{path: d.path + path, query: query})
}

// Plan says what a request would do.
func (d *Deployment) Plan(ctx context.Context, request workflow.Request, options workflow.PlanOptions) (*workflow.Plan, error) {
	body, err := d.withSource(ctx, request)
	if err != nil {
		return nil, err
	}
	body.SavePlan, body.Diff = options.Save, options.Diff
	return ask[*workflow.Plan](ctx, d.client, call{method: http.MethodPost, path: d.path + "/plan", body: body})
}

// Diff compares the deployment with a service.
func (d *Deployment) Diff(ctx context.Context, desired workflow.Desired, templateOnly bool) (json.RawMessage, error) {
	body, err := d.withSource(ctx, &workflow.UpdateRequest{Desired: desired})
	if err != nil {
		return nil, err
	}
	query := url.Values{"template_only": {strconv.FormatBool(templateOnly)}}
	return ask[json.RawMessage](ctx, d.client, call{method: http.MethodPost, path: d.path + "/diff", query: query, body: body})
}

// Outputs returns the outputs, which for a viewer are masked.
func (d *Deployment) Outputs(ctx context.Context) ([]workflow.Output, error) {
	// Values stay as they were written, with their order of keys and form of numbers.
	written, err := get[[]struct {
		workflow.Output
		Value json.RawMessage `json:"value"`
	}](ctx, d, "/outputs", nil)
	outputs := make([]workflow.Output, len(written))
	for i, output := range written {
		outputs[i] = output.Output
		outputs[i].Value = output.Value
	}
	return outputs, err
}

// Info describes the deployment. A path on this machine has no bearing on it.
func (d *Deployment) Info(ctx context.Context, _ string) (*workflow.Info, error) {
	written, err := get[struct {
		workflow.Info
		CSARMetadata     json.RawMessage `json:"csar_metadata"`
		TemplateMetadata json.RawMessage `json:"service_template_metadata"`
	}](ctx, d, "/info", nil)
	if err != nil {
		return nil, err
	}
	written.Info.CSARMetadata, written.Info.TemplateMetadata = written.CSARMetadata, written.TemplateMetadata
	return &written.Info, nil
}

// Summary returns the short status.
func (d *Deployment) Summary(ctx context.Context) (*workflow.Summary, error) {
	return get[*workflow.Summary](ctx, d, "/summary", nil)
}

// Outlook returns all nodes in brief, or the named one in full.
func (d *Deployment) Outlook(ctx context.Context, node string) (*workflow.Service, error) {
	return get[*workflow.Service](ctx, d, "/status", url.Values{"node": {node}})
}

// ExplainType looks a word up among the types, the deployed service's own included.
func (d *Deployment) ExplainType(ctx context.Context, word string) (explain.TypeAnswer, error) {
	return get[explain.TypeAnswer](ctx, d, "/types", url.Values{"word": {word}})
}

// History lists the runs and revisions.
func (d *Deployment) History(ctx context.Context) (*workflow.History, error) {
	return get[*workflow.History](ctx, d, "/history", nil)
}

// Report returns one run with its operations.
func (d *Deployment) Report(ctx context.Context, run int) (*workflow.Report, error) {
	return get[*workflow.Report](ctx, d, "/history/"+strconv.Itoa(run), nil)
}

// Logs returns what operations printed.
func (d *Deployment) Logs(ctx context.Context, node string, run int) ([]workflow.Log, error) {
	return get[[]workflow.Log](ctx, d, "/logs", url.Values{"node": {node}, "run": {strconv.Itoa(run)}})
}

// Export writes the whole state.
func (d *Deployment) Export(ctx context.Context, w io.Writer) error {
	body, err := d.client.open(ctx, call{path: d.path + "/state"})
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(w, body)
	return err
}

// Import takes over an exported state.
func (d *Deployment) Import(ctx context.Context, r io.Reader) error {
	return d.client.tell(ctx, call{method: http.MethodPut, path: d.path + "/state", body: r})
}

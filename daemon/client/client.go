// Package client talks to a daemon. Its Deployment has the methods of
// workflow.Deployment, with the same events and errors, so that each command is
// written once for both.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"

	"opera/daemon/api"
	"opera/internal/diag"
	"opera/internal/download"
	"opera/workflow"
)

// A Client is one token at one daemon.
type Client struct {
	base, token string
	http        http.Client
}

// New returns a client of the daemon at server. It does no I/O.
func New(server, token string) (*Client, error) {
	address, err := url.Parse(server)
	if err != nil || !download.IsWebURL(server) || address.User != nil || address.RawQuery != "" {
		return nil, diag.Errorf(diag.Invalid, "the server's URL is not valid; write it like http://127.0.0.1:8080, and put the token in OPERA_TOKEN")
	}
	c := &Client{base: strings.TrimSuffix(strings.TrimRight(server, "/"), api.Prefix), token: strings.TrimSpace(token)}
	// A redirect would turn a POST into a GET, and might take the token elsewhere.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// A call is one request to a path below api.Prefix.
type call struct {
	method, path string
	query        url.Values
	header       http.Header
	// body is sent as JSON, unless it is an io.Reader.
	body any
}

// ask makes a call and decodes its answer.
func ask[T any](ctx context.Context, c *Client, request call) (answer T, err error) {
	body, err := c.open(ctx, request)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	if err := decode(body, &answer); err != nil {
		return answer, c.unreachable(err)
	}
	return answer, nil
}

// askAll reads all pages of a list.
func askAll[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	return askPages[T](ctx, c, path, url.Values{}, -1)
}

// askPages reads the first items of a list, or with a negative limit all.
func askPages[T any](ctx context.Context, c *Client, path string, query url.Values, limit int) (all []T, err error) {
	for query.Set("limit", "1000"); ; {
		page, err := ask[api.Page[T]](ctx, c, call{path: path, query: query})
		if all = append(all, page.Items...); limit >= 0 && len(all) >= limit {
			return all[:limit], err
		}
		if query.Set("after", page.Next); err != nil || page.Next == "" {
			return all, err
		}
	}
}

// tell makes a call whose answer does not matter.
func (c *Client) tell(ctx context.Context, request call) error {
	body, err := c.open(ctx, request)
	if err != nil {
		return err
	}
	return body.Close()
}

// open returns the body of a successful answer.
func (c *Client) open(ctx context.Context, call call) (io.ReadCloser, error) {
	request, err := c.newRequest(ctx, call)
	if err != nil {
		return nil, workflow.AsError(err)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(download.WithoutURL(err))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	var problem api.Problem
	if decode(response.Body, &problem) == nil && problem.Kind != "" {
		return nil, problem.Err()
	}
	kind := diag.Refused
	if response.StatusCode >= http.StatusInternalServerError {
		kind = api.Unavailable
	}
	return nil, diag.Errorf(kind, "%s answered %s, and not as opera does; check its URL, with its http or https", c.base, response.Status)
}

func (c *Client) newRequest(ctx context.Context, call call) (*http.Request, error) {
	contentType := "application/octet-stream"
	body, raw := call.body.(io.Reader)
	if !raw && call.body != nil {
		encoded, err := json.Marshal(call.body)
		if err != nil {
			return nil, err
		}
		contentType, body = "application/json", bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, call.method, c.base+api.Prefix+call.path, body)
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = call.query.Encode()
	if call.header != nil {
		request.Header = call.header.Clone()
	}
	if body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	if raw {
		// A refusal then comes before the bulk is sent.
		request.Header.Set("Expect", "100-continue")
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	return request, nil
}

func (c *Client) unreachable(cause error) error {
	return diag.Errorf(api.Unavailable, "cannot talk to %s: %v", c.base, cause).Advise("Check that the daemon is running there.")
}

// decode keeps numbers as they were written.
func decode(r io.Reader, value any) error {
	decoder := json.NewDecoder(r)
	decoder.UseNumber()
	return decoder.Decode(value)
}

func deploymentPath(name string) string { return "/deployments/" + url.PathEscape(name) }

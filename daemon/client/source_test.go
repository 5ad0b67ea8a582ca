package client

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"opera/daemon/internal/must"
)

func TestAnUploadBeginsOnlyOnceThePackerHasWritten(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the upload began") }))
	defer server.Close()
	d := must.Get(New(server.URL, "")).Deployment("shop", func(string, io.Writer) error { return errors.New("no service") })
	if _, err := d.upload(t.Context(), "."); err == nil || err.Error() != "no service" {
		t.Errorf("got %v", err)
	}
}

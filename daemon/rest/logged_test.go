package rest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/zap"
)

func TestAPanicIsAnsweredAsAProblemThatHidesItsCause(t *testing.T) {
	s, answer := &server{Parts: Parts{Log: zap.NewNop()}}, httptest.NewRecorder()
	faulty := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("s3cret") })
	s.logged(faulty).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/", nil))
	if body := answer.Body.String(); answer.Code != http.StatusInternalServerError || !strings.Contains(body, `"kind":"internal"`) || strings.Contains(body, "s3cret") {
		t.Errorf("got %d: %s", answer.Code, body)
	}
}

package schedule

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"opera/daemon/api"
	"opera/internal/download"
)

const (
	webhookTimeout  = 5 * time.Second
	webhookAttempts = 3
)

// An alert is the body of a webhook. Chat services show its Text.
type alert struct {
	Text string  `json:"text"`
	Run  api.Run `json:"run"`
}

func (s *Scheduler) callWebhook(e entry, run api.Run) error {
	var address string
	if err := s.book.fileOf(e.Deployment).Unseal("the webhook", e.SealedWebhook, &address); err != nil {
		return err
	}
	body, err := json.Marshal(alert{
		Text: fmt.Sprintf("opera: scheduled %s of %s %s: %s", run.Command, run.Deployment, run.Status, run.Summary),
		Run:  run.WithoutSourceLines(),
	})
	if err != nil {
		return err
	}
	for attempt := range webhookAttempts {
		time.Sleep(time.Duration(attempt) * time.Second)
		if err = post(address, body); err == nil {
			break
		}
	}
	return err
}

func post(address string, body []byte) error {
	client := http.Client{Timeout: webhookTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Post(address, "application/json", bytes.NewReader(body))
	if err != nil {
		return download.WithoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("it answered %d", response.StatusCode)
	}
	return nil
}

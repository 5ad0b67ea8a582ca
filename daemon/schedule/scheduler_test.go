package schedule

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"go.uber.org/zap"

	"opera/daemon/api"
	"opera/daemon/internal/must"
	"opera/daemon/queue"
	"opera/daemon/records"
	"opera/workflow"
)

func newBook(t *testing.T) *Book {
	file := records.Open(t.TempDir(), must.Get(age.GenerateX25519Identity()).String())
	return Open(file, file)
}

func newScheduler(book *Book) (*Scheduler, *[]queue.Submission) {
	var submitted []queue.Submission
	return NewScheduler(book, func(s queue.Submission) (api.Run, error) {
		submitted = append(submitted, s)
		return api.Run{}, nil
	}, zap.NewNop()), &submitted
}

func TestDowntimeIsMadeUpByOneRun(t *testing.T) {
	book := newBook(t)
	must.Get(book.Add("shop", api.ScheduleRequest{Every: "1h", Mode: workflow.ModeHeal}, Author{Name: "ann"}, ""))
	scheduler, submitted := newScheduler(book)
	start := time.Now()
	for _, step := range []struct {
		after time.Duration
		want  int
	}{{time.Minute, 0}, {50*time.Hour + time.Minute, 1}, {50*time.Hour + 2*time.Minute, 1}, {51 * time.Hour, 2}} {
		if scheduler.TakeTurns(t.Context(), start.Add(step.after)); len(*submitted) != step.want {
			t.Fatalf("after %s: %d runs, want %d", step.after, len(*submitted), step.want)
		}
	}
	if order := (*submitted)[0].Order; !reflect.DeepEqual(order.Ask.Request, &workflow.RedeployRequest{Mode: workflow.ModeHeal}) || !order.Ask.OnlyIfIdle {
		t.Fatalf("order: %+v", order)
	}
}

func TestAPausedScheduleTakesNoTurns(t *testing.T) {
	book := newBook(t)
	added := must.Get(book.Add("shop", api.ScheduleRequest{Every: "1h"}, Author{Name: "ann"}, ""))
	paused := must.Get(book.SetPaused("shop", added.ID, true, Author{}))
	scheduler, submitted := newScheduler(book)
	if scheduler.TakeTurns(t.Context(), time.Now().Add(5*time.Hour)); len(*submitted) != 0 || paused.Next != nil {
		t.Fatalf("%d runs, next %v", len(*submitted), paused.Next)
	}
	must.Get(book.change("shop", added.ID, func(e *entry) { e.Due = e.Due.Add(-5 * time.Hour) }))
	if resumed := must.Get(book.SetPaused("shop", added.ID, false, Author{})); len(resumed.Next) != 3 || resumed.Next[0].Before(time.Now()) {
		t.Fatalf("next %v", resumed.Next)
	}
}

func TestAScheduleStopsWhenItsTokenExpiresAndSaysSoOnce(t *testing.T) {
	alerts := make(chan alert, 2)
	chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var got alert
		_ = json.NewDecoder(r.Body).Decode(&got)
		alerts <- got
	}))
	defer chat.Close()
	book, now := newBook(t), time.Now()
	added := must.Get(book.Add("shop", api.ScheduleRequest{Every: "1h", Webhook: chat.URL}, Author{Name: "ann", Until: now}, ""))
	scheduler, submitted := newScheduler(book)
	scheduler.TakeTurns(t.Context(), now)
	scheduler.TakeTurns(t.Context(), now.Add(5*time.Hour))
	if len(*submitted) != 1 || (*submitted)[0].Missed == nil {
		t.Fatalf("submitted %+v", *submitted)
	}
	scheduler.Ended(api.Run{Deployment: "shop", Schedule: added.ID, Status: api.Skipped})
	if scheduler.Wait(); len(alerts) != 1 {
		t.Fatalf("%d alerts", len(alerts))
	}
	must.Get(book.SetPaused("shop", added.ID, false, Author{Name: "bob", Untrusted: true}))
	scheduler.TakeTurns(t.Context(), now.Add(6*time.Hour))
	if turn := (*submitted)[1]; turn.Missed != nil || turn.Order.Asker != "bob" || !turn.Order.Untrusted {
		t.Fatalf("the turn once it is taken over: %+v", turn)
	}
}

func TestLocalSchedulesStayWithTheirFolder(t *testing.T) {
	local := records.Open(t.TempDir(), "")
	must.Get(Open(local, local).Add(api.Local, api.ScheduleRequest{Every: "1h"}, Author{Name: "ann"}, ""))
	must.Get(Open(local, local).Add("shop", api.ScheduleRequest{Every: "1h"}, Author{Name: "ann"}, ""))
	list := must.Get(Open(records.Open(t.TempDir(), ""), local).List(t.Context(), ""))
	if len(list) != 1 || list[0].Deployment != api.Local {
		t.Fatalf("a daemon with another data folder sees %+v", list)
	}
}

func TestAddingIsIdempotentByKey(t *testing.T) {
	book := newBook(t)
	first := must.Get(book.Add("shop", api.ScheduleRequest{Every: "1h"}, Author{Name: "ann"}, "key"))
	again := must.Get(book.Add("shop", api.ScheduleRequest{Every: "1h"}, Author{Name: "ann"}, "key"))
	_, err := book.Add("shop", api.ScheduleRequest{Every: "2h"}, Author{Name: "ann"}, "key")
	if list := must.Get(book.List(t.Context(), "shop")); first.ID != again.ID || len(list) != 1 || err == nil {
		t.Fatalf("list %+v, error %v", list, err)
	}
}

func TestBadSchedulesAreRefused(t *testing.T) {
	for want, request := range map[string]api.ScheduleRequest{
		"exactly one":                 {Cron: "* * * * *", Every: "1h"},
		"at least 1s":                 {Every: "0s"},
		"not an interval":             {Every: "1 day"},
		"not a cron expression":       {Cron: "61 * * * *"},
		"no time zone":                {Cron: "@daily", Zone: "Mars/Olympus"},
		"as tz or every":              {Cron: "TZ=UTC 0 0 * * *"},
		"never comes":                 {Cron: "0 0 30 2 *"},
		"runs a workflow has no mode": {Every: "1h", Workflow: "backup", Choices: workflow.Choices{Rerun: []string{"db"}}},
		"webhook is not valid":        {Every: "1h", Webhook: "file:///hook"},
	} {
		if _, err := newBook(t).Add("shop", request, Author{Name: "ann"}, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", request, err, want)
		}
	}
}

func TestOnlyAFailureCallsTheWebhookWhoseURLStaysSecret(t *testing.T) {
	alerts := make(chan alert, 3)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var got alert
		if json.NewDecoder(r.Body).Decode(&got) == nil && r.URL.Path == "/s3cret" {
			alerts <- got
		}
	}))
	defer server.Close()
	book := newBook(t)
	added := must.Get(book.Add("shop", api.ScheduleRequest{Every: "1h", Webhook: server.URL + "/s3cret"}, Author{Name: "ann"}, ""))
	scheduler, _ := newScheduler(book)
	for _, status := range []api.RunStatus{api.Done, api.Skipped, api.Failed} {
		scheduler.Ended(api.Run{Deployment: "shop", Schedule: added.ID, Status: status, Summary: "no disk"})
	}
	scheduler.Wait()
	if len(alerts) != 1 || !strings.Contains((<-alerts).Text, "shop failed: no disk") {
		t.Fatal("want one alert, about the failure")
	}
	list := must.Get(book.List(t.Context(), ""))
	if list[0].Skipped != 1 || list[0].Last.Status != api.Failed {
		t.Errorf("schedule: %+v", list[0])
	}
	var address string
	stored := must.Get(book.entries("shop"))[0]
	if records.Open(t.TempDir(), "").Unseal("it", stored.SealedWebhook, &address) == nil {
		t.Error("the webhook can be read without the key")
	}
	if bytes.Contains(must.Get(os.ReadFile(filepath.Join(book.shared.Dir(), "records.db"))), []byte("s3cret")) {
		t.Error("the webhook is stored in the clear")
	}
}

func TestAMissedTurnIsMadeUpOnlyWithinItsWindowAndNeverIfItDeletes(t *testing.T) {
	recreate := api.ScheduleRequest{Every: "1h", Mode: workflow.ModeRecreate}
	for _, c := range []struct {
		request api.ScheduleRequest
		// awake and now count from when it was added, and closes is zero without a window.
		awake, now, closes time.Duration
		missed             string
	}{
		{api.ScheduleRequest{Every: "1h", Window: "10m"}, 0, 65 * time.Minute, 70 * time.Minute, ""},
		{api.ScheduleRequest{Every: "1h", Window: "10m"}, 0, 71 * time.Minute, 0, "window of 10m"},
		{api.ScheduleRequest{Every: "1h", Window: "10m"}, 0, 305 * time.Minute, 310 * time.Minute, ""},
		{api.ScheduleRequest{Every: "1h", Window: "3h"}, 0, 305 * time.Minute, 480 * time.Minute, ""},
		{recreate, 0, time.Hour + 5*time.Second, 0, ""},
		{recreate, time.Hour + 4*time.Second, time.Hour + 5*time.Second, 0, "never made up"},
		{recreate, 0, 65 * time.Minute, 0, "never made up"},
		{api.ScheduleRequest{Every: "1h", Window: "2h", Choices: workflow.Choices{Replace: []string{"db"}}}, 0, 65 * time.Minute, 0, "never made up"},
	} {
		book := newBook(t)
		start := must.Get(book.Add("shop", c.request, Author{Name: "ann"}, "")).Next[0].Add(-time.Hour)
		scheduler, submitted := newScheduler(book)
		scheduler.awake = start.Add(c.awake)
		scheduler.TakeTurns(t.Context(), start.Add(c.now))
		turn := (*submitted)[0]
		closes := max(0, turn.Order.NotAfter.Sub(start))
		if (turn.Missed == nil) != (c.missed == "") || turn.Missed != nil && !strings.Contains(turn.Missed.Error(), c.missed) || closes != c.closes {
			t.Errorf("%+v: missed %v, closes after %s", c, turn.Missed, closes)
		}
	}
}

func TestATurnHasItsMakersInputsAndTrustButShowsNoValue(t *testing.T) {
	book, inputs := newBook(t), workflow.Inputs{Values: map[string]string{"pin": "s3cret"}}
	added := must.Get(book.Add("shop", api.ScheduleRequest{Every: "1h", Workflow: "backup", Inputs: inputs, Retries: 2}, Author{Name: "ann", Untrusted: true}, ""))
	scheduler, submitted := newScheduler(book)
	scheduler.TakeTurns(t.Context(), added.Next[0])
	want := &workflow.InvokeRequest{Workflow: "backup", Inputs: inputs, Execution: workflow.Execution{Retries: 2}}
	if order := (*submitted)[0].Order; !reflect.DeepEqual(order.Ask.Request, want) || !order.Untrusted || order.Asker != "ann" || added.Inputs.Values != nil {
		t.Fatalf("order: %+v, shown: %+v", order, added)
	}
}

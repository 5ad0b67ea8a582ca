package schedule

import (
	"slices"
	"strings"
	"testing"
	"time"

	"opera/daemon/api"
)

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse("2006-01-02T15:04Z07:00", text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestTurnsOnRealDates(t *testing.T) {
	for name, c := range map[string]struct{ cron, zone, from, want string }{
		"UTC by default":          {"30 2 * * *", "", "2027-03-27T12:00Z", "2027-03-28T02:30Z 2027-03-29T02:30Z"},
		"Berlin skips 02:30":      {"30 2 * * *", "Europe/Berlin", "2027-03-27T00:00Z", "2027-03-27T02:30+01:00 2027-03-28T03:00+02:00 2027-03-29T02:30+02:00"},
		"Berlin repeats 02:30":    {"30 2 * * *", "Europe/Berlin", "2027-10-30T12:00Z", "2027-10-31T02:30+02:00 2027-11-01T02:30+01:00"},
		"in the repeated hour":    {"30 2 * * *", "Europe/Berlin", "2027-10-31T02:10+01:00", "2027-11-01T02:30+01:00"},
		"New York skips 02:30":    {"30 2 * * *", "America/New_York", "2027-03-13T12:00Z", "2027-03-14T03:00-04:00 2027-03-15T02:30-04:00"},
		"New York repeats 01:30":  {"30 1 * * *", "America/New_York", "2027-11-06T12:00Z", "2027-11-07T01:30-04:00 2027-11-08T01:30-05:00"},
		"Santiago skips midnight": {"@daily", "America/Santiago", "2024-09-07T12:00Z", "2024-09-08T01:00-03:00 2024-09-09T00:00-03:00"},
		"Lord Howe's half hour":   {"15 2 * * *", "Australia/Lord_Howe", "2027-10-02T00:00Z", "2027-10-03T02:30+11:00 2027-10-04T02:15+11:00"},
		"two turns in one gap":    {"15,45 2 * * *", "Europe/Berlin", "2027-03-28T00:00Z", "2027-03-28T03:00+02:00 2027-03-29T02:15+02:00"},
		"hourly through a repeat": {"30 * * * *", "Europe/Berlin", "2027-10-31T02:00+02:00", "2027-10-31T02:30+02:00 2027-10-31T02:30+01:00 2027-10-31T03:30+01:00"},
		"day or weekday":          {"0 0 13 * FRI", "", "2027-01-07T12:00Z", "2027-01-08T00:00Z 2027-01-13T00:00Z 2027-01-15T00:00Z"},
		"leap day past 2100":      {"0 0 29 2 *", "", "2096-03-01T00:00Z", "2104-02-29T00:00Z"},
	} {
		t.Run(name, func(t *testing.T) {
			next, err := parseTiming(api.ScheduleRequest{Cron: c.cron, Zone: c.zone})
			if err != nil {
				t.Fatal(err)
			}
			now := at(t, c.from)
			for want := range strings.FieldsSeq(c.want) {
				if now = next(now, now); !now.Equal(at(t, want)) {
					t.Fatalf("got %s, want %s", now, want)
				}
			}
		})
	}
}

func TestADailyJobRunsOnceEachDayOfTheYear(t *testing.T) {
	for _, name := range []string{"Europe/London", "America/New_York", "America/Havana", "Australia/Lord_Howe", "Africa/Cairo", "Pacific/Chatham"} {
		zone, _ := time.LoadLocation(name)
		for _, cron := range []string{"0 0 * * *", "30 0 * * *", "0 1 * * *", "45 1 * * *", "0 2 * * *", "50 2 * * *", "0 3 * * *", "30 23 * * *"} {
			next, _ := parseTiming(api.ScheduleRequest{Cron: cron, Zone: name})
			now := time.Date(2027, 1, 1, 0, 0, -1, 0, zone)
			for day := 1; day <= 365; day++ {
				if now = next(now, now); now.In(zone).YearDay() != day {
					t.Fatalf("%s in %s: turn %d is at %s", cron, name, day, now.In(zone))
				}
			}
		}
	}
}

func TestAnIntervalKeepsItsBeat(t *testing.T) {
	next, _ := parseTiming(api.ScheduleRequest{Every: "1h"})
	due := at(t, "2027-01-01T10:20Z")
	got := []time.Time{next(due, due), next(due, at(t, "2027-01-03T07:55Z"))}
	if want := []time.Time{at(t, "2027-01-01T11:20Z"), at(t, "2027-01-03T08:20Z")}; !slices.EqualFunc(got, want, time.Time.Equal) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestAnIntervalMayBeInDaysOrWrittenAsCron(t *testing.T) {
	due := at(t, "2027-01-01T10:20Z")
	for _, request := range []api.ScheduleRequest{{Every: "2d"}, {Cron: "@every 48h"}} {
		next, err := parseTiming(request)
		if err != nil || !next(due, due).Equal(at(t, "2027-01-03T10:20Z")) {
			t.Errorf("%+v is not every second day: %v", request, err)
		}
	}
}

package schedule

import (
	"cmp"
	"strings"
	"time"
	_ "time/tzdata" // Zones must not depend on what the machine has installed.

	cron "github.com/netresearch/go-cron"

	"opera/daemon/api"
	"opera/internal/diag"
)

const (
	minInterval = time.Second
	allHours    = 1<<24 - 1
	// searchYears covers the longest gap between two 29ths of February.
	searchYears = 9
)

// A timing returns the first turn after now, given an earlier turn, or zero if
// there will be none.
type timing func(earlier, now time.Time) time.Time

func parseTiming(request api.ScheduleRequest) (timing, error) {
	if (request.Cron == "") == (request.Every == "") {
		return nil, diag.Errorf(diag.Invalid, "a schedule needs exactly one of cron and every")
	}
	zone, err := time.LoadLocation(cmp.Or(request.Zone, "UTC"))
	if err != nil || request.Zone == "Local" {
		return nil, diag.Errorf(diag.Invalid, "there is no time zone %q; write it like Europe/Berlin", request.Zone)
	}
	if every, isInterval := strings.CutPrefix(request.Cron, "@every "); isInterval || request.Every != "" {
		return parseInterval(cmp.Or(every, request.Every))
	}
	return parseCron(request.Cron, zone)
}

func parseInterval(text string) (timing, error) {
	interval, err := api.ParseDuration(text)
	if err != nil || interval < minInterval {
		return nil, diag.Errorf(diag.Invalid, "%q is not an interval of at least %s; write it like 30s, 15m, 12h or 7d", text, minInterval)
	}
	return func(earlier, now time.Time) time.Time {
		return earlier.Add(now.Sub(earlier).Truncate(interval)).Add(interval).UTC()
	}, nil
}

func parseCron(text string, zone *time.Location) (timing, error) {
	if strings.Contains(text, "TZ=") || strings.Contains(text, "@every") {
		return nil, diag.Errorf(diag.Invalid, "a cron expression holds no time zone or interval; give those apart, as tz or every")
	}
	parser := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom)
	parsed, err := parser.WithMaxSearchYears(searchYears).Parse(strings.TrimSpace(text))
	spec, ok := parsed.(*cron.SpecSchedule)
	if err != nil || !ok {
		return nil, diag.Errorf(diag.Invalid, "%q is not a cron expression (%v); write minute, hour, day, month and weekday, like \"30 2 * * *\"",
			text, cmp.Or[any](err, "it names no times"))
	}
	if spec.Hour&allHours == allHours {
		// An hourly schedule follows the hours as they pass, whatever the clock calls them.
		spec.Location = zone
		return func(_, now time.Time) time.Time { return spec.Next(now).UTC() }, nil
	}
	spec.Location = time.UTC
	return func(_, now time.Time) time.Time { return nextOnClock(spec, now, zone) }, nil
}

// nextOnClock searches the readings of a wall clock, where each comes once a
// day. The library by itself would take both readings of a repeated hour.
func nextOnClock(spec *cron.SpecSchedule, now time.Time, zone *time.Location) time.Time {
	for wall := spec.Next(reading(now.In(zone))); !wall.IsZero(); wall = spec.Next(wall) {
		if turn := instant(wall, zone); turn.After(now) {
			return turn.UTC()
		}
	}
	return time.Time{}
}

// reading returns what a clock in t's zone shows, as a time in UTC.
func reading(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// instant returns when the clocks of a zone first show wall, or jump past it.
func instant(wall time.Time, zone *time.Location) time.Time {
	t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, zone)
	start, end := t.ZoneBounds()
	switch shown := reading(t); {
	case shown.Before(wall):
		return end
	case shown.After(wall):
		return start
	}
	_, offsetBefore := start.Add(-time.Second).Zone()
	if first := wall.Add(-time.Duration(offsetBefore) * time.Second); first.Before(start) {
		return first
	}
	return t
}

package api

import (
	"strconv"
	"strings"
	"time"
)

// ParseDuration is time.ParseDuration that also takes whole days, as in 7d.
func ParseDuration(text string) (time.Duration, error) {
	count, inDays := strings.CutSuffix(text, "d")
	if !inDays {
		return time.ParseDuration(text)
	}
	days, err := strconv.ParseUint(count, 10, 16)
	return time.Duration(days) * 24 * time.Hour, err
}

// ParseMoment reads a date in UTC, an RFC 3339 time, or a duration, which shift turns into a time.
func ParseMoment(text string, shift func(time.Duration) time.Time) (moment time.Time, ok bool) {
	if span, err := ParseDuration(text); err == nil {
		return shift(span).UTC(), true
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment.UTC(), true
		}
	}
	return moment, false
}

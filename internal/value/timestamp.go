package value

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
)

// A Timestamp is an instant. One written without a zone is in UTC.
type Timestamp struct {
	Time time.Time
	text string
}

// timestampSyntax is YAML's !!timestamp, which includes RFC 3339.
var timestampSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{4}-\d\d?-\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?:\d\d):(\d\d)(\.\d+)?[ \t]*(?:[Zz]|([-+])(\d\d?)(?::(\d\d))?)?)?$`)
})

var errTimestamp = errors.New("a timestamp is a real date and time, written like 2024-05-31T14:30:00Z")

// ParseTimestamp reads RFC 3339, or the looser forms of YAML that TOSCA 1.x allows.
func ParseTimestamp(text string) (Timestamp, error) {
	parts := timestampSyntax().FindStringSubmatch(text)
	if parts == nil {
		return Timestamp{}, errTimestamp
	}
	date, clock, seconds, fraction, sign := parts[1], parts[2], parts[3], parts[4], parts[5]
	if clock == "" {
		clock, seconds = "00:00", "00"
	}
	var leap time.Duration
	if seconds == "60" {
		seconds, leap = "59", time.Second
	}
	zone := "Z"
	if sign != "" {
		zone = fmt.Sprintf("%s%02s:%02s", sign, parts[6], parts[7])
	}
	instant, err := time.Parse("2006-1-2 15:04:05Z07:00", date+" "+clock+":"+seconds+fraction+zone)
	if err != nil {
		return Timestamp{}, errTimestamp
	}
	return Timestamp{Time: instant.Add(leap), text: text}, nil
}

// Strict says that the timestamp has no blanks, and no time without a zone, which only YAML allows.
func (t Timestamp) Strict() bool {
	_, clock, timed := strings.Cut(strings.ToUpper(t.text), "T")
	return !strings.ContainsAny(t.text, " \t") && (!timed || strings.ContainsAny(clock, "Z+-"))
}

func (t Timestamp) String() string { return t.text }

func (t Timestamp) bucket() any { return t.Time.UnixNano() }

func (Timestamp) read(other any) (measure, bool) {
	if u, ok := other.(Timestamp); ok {
		return u, true
	}
	text, _ := String(other)
	u, err := ParseTimestamp(text)
	return u, err == nil
}

func (t Timestamp) compare(other measure) int { return t.Time.Compare(other.(Timestamp).Time) }

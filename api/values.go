package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The types here have more than one spelling. UnmarshalYAML takes the form that needs no import of a YAML package.

// Scalar is a value that may be written as a string or a number. It is checked
// after decoding, where a refusal can name its field.
type Scalar string

// UnmarshalJSON implements json.Unmarshaler.
func (s *Scalar) UnmarshalJSON(data []byte) error {
	if strings.ContainsRune(`"n[{`, rune(data[0])) {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = Scalar(data)
	return nil
}

// Duration reads a time such as 90s, 1h30m or 2d. A bare number is refused, since schedulers differ on its unit.
func (s Scalar) Duration(field string, absent time.Duration) (time.Duration, error) {
	text := strings.ReplaceAll(string(s), " ", "")
	if text == "" {
		return absent, nil
	}
	const mostDays = 100_000
	var days float64
	if number, rest, hasDays := strings.Cut(text, "d"); hasDays {
		if parsed, err := strconv.ParseFloat(number, 64); err == nil && parsed >= 0 && parsed < mostDays {
			days, text = parsed, "0s"+rest
		}
	}
	duration, err := time.ParseDuration(text)
	if duration += time.Duration(days * float64(24*time.Hour)); err != nil || duration < 0 {
		return 0, Invalid(field, "%q is not a time with a unit, such as 90s, 30m, 1h30m or 2d", string(s))
	}
	return duration, nil
}

// List may be written as its only item.
type List[T any] []T

// UnmarshalJSON implements json.Unmarshaler.
func (l *List[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' && string(data) != "null" {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]T)(l))
}

// UnmarshalYAML implements yaml's older Unmarshaler.
func (l *List[T]) UnmarshalYAML(decode func(any) error) error {
	if *l = make(List[T], 1); decode(&(*l)[0]) == nil {
		return nil
	}
	return decode((*[]T)(l))
}

// Command is an argument list. It may also be written as one string, which runs in a shell.
type Command []string

func shell(script string) Command {
	if strings.TrimSpace(script) == "" {
		return nil
	}
	return Command{"/bin/sh", "-c", script}
}

// take refuses a null, which decoding into strings would drop or empty.
func (c *Command) take(words []*string) error {
	*c = nil
	for i, word := range words {
		if word == nil {
			return Invalid(fmt.Sprintf("command[%d]", i), "has no value; put ~ or null in quotes to pass it as a word")
		}
		*c = append(*c, *word)
	}
	return nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Command) UnmarshalJSON(data []byte) error {
	var script string
	if json.Unmarshal(data, &script) != nil {
		var words []*string
		err := json.Unmarshal(data, &words)
		return cmp.Or(err, c.take(words))
	}
	*c = shell(script)
	return nil
}

// UnmarshalYAML implements yaml's older Unmarshaler.
func (c *Command) UnmarshalYAML(decode func(any) error) error {
	var script string
	if decode(&script) != nil {
		var words []*string
		err := decode(&words)
		return cmp.Or(err, c.take(words))
	}
	*c = shell(script)
	return nil
}

package conf

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/conf/markup"
)

// Each function here returns the parser of one kind of value.

func text(field *string) func(string) error {
	return func(value string) error {
		*field = value
		return nil
	}
}

func logLevel(field *slog.Level) func(string) error {
	return func(value string) error {
		if field.UnmarshalText([]byte(value)) != nil {
			return fmt.Errorf("%q is not one of debug, info, warn, error", value)
		}
		return nil
	}
}

func duration(field *time.Duration, least time.Duration) func(string) error {
	return func(value string) (err error) {
		if *field, err = api.Scalar(value).Duration("", 0); err != nil {
			return err
		} else if *field < least {
			return fmt.Errorf("%s is below the least allowed, %s", value, least)
		}
		return nil
	}
}

func memory(field *api.Memory) func(string) error {
	return func(value string) (err error) {
		*field, err = api.ParseSize(value)
		return err
	}
}

func count(field *int64) func(string) error {
	return func(value string) (err error) {
		if *field, err = strconv.ParseInt(value, 10, 64); err != nil || *field < 1 || *field > api.MaxAmount {
			return fmt.Errorf("%q is not a whole number from 1 to %d", value, api.MaxAmount)
		}
		return nil
	}
}

func port(field *uint16) func(string) error {
	return func(value string) error {
		number, err := strconv.ParseUint(value, 10, 16)
		if err != nil {
			return fmt.Errorf("%q is not a port from 0 to 65535", value)
		}
		*field = uint16(number)
		return nil
	}
}

func address(field *netip.Addr) func(string) error {
	return func(value string) (err error) {
		if value == "localhost" {
			value = "127.0.0.1"
		}
		if *field, err = netip.ParseAddr(value); err != nil {
			return errors.New(strconv.Quote(value) + " is not an IP address")
		}
		return nil
	}
}

func choice(field *string, choices ...string) func(string) error {
	return func(value string) error {
		if *field = strings.ToLower(value); !slices.Contains(choices, *field) {
			return fmt.Errorf("%q is not one of %s", value, strings.Join(choices, ", "))
		}
		return nil
	}
}

func boolean(set func(bool)) func(string) error {
	return func(value string) error {
		var word string
		err := choice(&word, "true", "false", "on", "off", "yes", "no")(value)
		set(word == "true" || word == "on" || word == "yes")
		return err
	}
}

func fraction(field *float64) func(string) error {
	return func(value string) error {
		var ok bool
		if *field, ok = markup.ParseNumber(value); !ok || *field < 0 || *field > 1 {
			return fmt.Errorf("%q is not a number from 0 to 1", value)
		}
		return nil
	}
}

func priority(field **api.Priority) func(string) error {
	return func(value string) error {
		parsed, err := api.ParsePriority(value)
		*field = &parsed
		return err
	}
}

func list(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func resourceTypes(field *[]string) func(string) error {
	return func(value string) error {
		for _, name := range list(value) {
			if name = api.ResourceName(name); !slices.Contains(*field, name) && !slices.Contains([]string{"memory", "memory-mb", "vcores"}, name) {
				*field = append(*field, name)
			}
		}
		if len(*field) > api.MaxNamedResources {
			return fmt.Errorf("it names %d resources; the limit is %d", len(*field), api.MaxNamedResources)
		}
		return nil
	}
}

func eachEntry(table string, visit func(name, value string) error) error {
	for entry := range strings.SplitSeq(table, ";") {
		name, value, paired := strings.Cut(entry, "=")
		if strings.TrimSpace(entry) == "" {
			continue
		} else if !paired {
			return fmt.Errorf("%q is not of the form name=value;name=value", entry)
		}
		if err := visit(strings.TrimSpace(name), strings.TrimSpace(value)); err != nil {
			return err
		}
	}
	return nil
}

func groups(field *map[string][]string) func(string) error {
	return func(table string) error {
		*field = map[string][]string{}
		return eachEntry(table, func(user, names string) error {
			(*field)[user] = list(names)
			return nil
		})
	}
}

func amounts(field *map[string]int64) func(string) error {
	return func(table string) error {
		*field = map[string]int64{}
		return eachEntry(table, func(name, value string) error {
			var n int64
			err := count(&n)(value)
			(*field)[api.ResourceName(name)] = n
			return err
		})
	}
}

func devices(field *[]string) func(string) error {
	return func(value string) error {
		if *field = list(value); len(slices.Compact(slices.Sorted(slices.Values(*field)))) < len(*field) {
			return fmt.Errorf("%q lists a device twice", value)
		}
		return nil
	}
}

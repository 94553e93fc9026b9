package builtin

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/conf/markup"
	"github.com/heddle-rm/heddle/schedulers"
)

var options = schedulers.NewOptions(conf.Scheduler{ResourceTypes: []string{"gpus"}})

func read(class, content string) (schedulers.Policy, *markup.Notes, error) {
	driver, err := schedulers.Lookup(class)
	if err != nil {
		return nil, nil, err
	}
	return driver.Read("file", []byte(content), options)
}

func mustRead(t testing.TB, class, content string) schedulers.Policy {
	t.Helper()
	policy, _, err := read(class, content)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

// settings has a line for each setting of each queue, as "root.a weight 3".
func settings(policy schedulers.Policy) (lines []string) {
	plan := policy.Plan()
	plan.Root.Walk(func(q *schedulers.QueueSpec) {
		for _, setting := range q.Settings(options.Extras) {
			lines = append(lines, q.Path+" "+setting.Name+" "+setting.Value)
		}
	})
	return append(lines, fmt.Sprint("users ", plan.UserMaxApps, plan.DefaultUserMaxApps), fmt.Sprint("memory only ", plan.MemoryOnly), plan.Placement)
}

// expectSettings checks that each file gives the lines listed for it.
func expectSettings(t *testing.T, class string, wrap func(string) string, cases map[string][]string) {
	for content, wanted := range cases {
		got := strings.Join(settings(mustRead(t, class, wrap(content))), "\n") + "\n"
		for _, want := range wanted {
			if !strings.Contains(got, want+"\n") {
				t.Errorf("%s\nlacks %q in:\n%s", content, want, got)
			}
		}
	}
}

// expectNotes checks that each file gives a note that starts as listed: "error 2: …" or "warning 2: …".
func expectNotes(t *testing.T, class string, wrap func(string) string, cases map[string]string) {
	for content, want := range cases {
		_, notes, _ := read(class, wrap(content))
		var got strings.Builder
		for _, note := range notes.Errors {
			fmt.Fprintf(&got, "error %d: %s\n", note.Line, note.Message)
		}
		for _, note := range notes.Warnings {
			fmt.Fprintf(&got, "warning %d: %s\n", note.Line, note.Message)
		}
		start, rest, _ := strings.Cut(want, "…")
		if _, after, found := strings.Cut(got.String(), start); !found || !strings.Contains(after, rest) {
			t.Errorf("%s\nlacks %q in:\n%s", content, want, got.String())
		}
	}
}

// placement is who applies, as "user group,group queue", and where they go.
type placement struct{ applicant, want string }

func expectPlacements(t *testing.T, policy schedulers.Policy, cases ...placement) {
	t.Helper()
	for _, c := range cases {
		parts := append(strings.Fields(c.applicant), "")
		got, err := policy.Place(schedulers.Applicant{User: parts[0], Groups: strings.Split(parts[1], ","), Queue: parts[2], Name: "nightly"})
		if err != nil {
			got = "refused"
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s (%v)", c.applicant, got, c.want, err)
		}
	}
}

func sample(t testing.TB, name string) string {
	content, err := os.ReadFile("../../conf/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestTheSamplesAgreeInBothFormatsAndDrawNoWarning(t *testing.T) {
	for _, class := range []string{"fair", "capacity"} {
		var both [][]string
		for _, suffix := range []string{"-scheduler.xml", "-scheduler.yaml"} {
			policy, notes, err := read(class, sample(t, class+suffix))
			if err != nil || len(notes.Warnings) > 0 {
				t.Fatalf("%s%s: %v %v", class, suffix, err, notes.Warnings)
			}
			both = append(both, settings(policy))
		}
		if diff := cmp.Diff(both[0], both[1]); diff != "" {
			t.Errorf("%s (-XML +YAML):\n%s", class, diff)
		}
	}
}

func TestFilesReadTheSameHoweverTheyAreSaved(t *testing.T) {
	const body = "<allocations>\n<queue name=\"café\">\n<schedulingPolicy>drf</schedulingPolicy>\n</queue>\n</allocations>\n"
	const yaml = "queues:\n  café:\n    schedulingPolicy: DRF\n"
	encode := func(e encoding.Encoding, text string) string {
		encoded, err := e.NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	clean := settings(mustRead(t, "fair", body))
	for name, content := range map[string]string{
		"BOM":            "\ufeff" + body,
		"CRLF":           strings.ReplaceAll(body, "\n", "\r\n"),
		"letter case":    strings.ReplaceAll(body, "drf", " DRF "),
		"UTF-16 little":  encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), `<?xml version="1.0" encoding="UTF-16"?>`+body),
		"UTF-16 big":     encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), body),
		"Latin-1":        encode(charmap.ISO8859_1, `<?xml version="1.0" encoding="ISO-8859-1"?>`+body),
		"YAML with CRLF": "\ufeff" + strings.ReplaceAll(yaml, "\n", "\r\n"),
		"YAML in UTF-16": encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), yaml),
	} {
		if diff := cmp.Diff(clean, settings(mustRead(t, "fair", content))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func flatFair(queues int) string {
	var file strings.Builder
	for i := range queues {
		fmt.Fprintf(&file, "<queue name=\"q%d\"><weight>2</weight><maxResources>50%%</maxResources></queue>\n", i)
	}
	return allocations(file.String())
}

func flatCapacity(queues int) string {
	names, lines := make([]string, queues), make([]string, queues)
	for i := range names {
		names[i], lines[i] = fmt.Sprint("q", i), fmt.Sprintf("root.q%d.capacity=1w", i)
	}
	return configuration("root.queues=" + strings.Join(names, ",") + "\n" + strings.Join(lines, "\n"))
}

func TestOversizedFilesAreRefusedByName(t *testing.T) {
	nested := func(levels int) string {
		return allocations(strings.Repeat(`<queue name="q">`, levels) + strings.Repeat("</queue>", levels))
	}
	mustRead(t, "fair", nested(schedulers.MaxQueueDepth))
	_, hugeErr := markup.ReadAll("file", strings.NewReader(strings.Repeat(" ", markup.MaxFileBytes+1)))
	_, _, deepErr := read("fair", nested(schedulers.MaxQueueDepth+1))
	_, _, wideErr := read("fair", flatFair(schedulers.MaxQueues+1))
	for want, err := range map[string]error{"16 MiB": hugeErr, "100 levels": deepErr, "100000": wideErr} {
		if err == nil || !strings.Contains(strings.ReplaceAll(err.Error(), ",", ""), want) {
			t.Errorf("got %.200v, want a refusal that names %s", err, want)
		}
	}
}

func BenchmarkLoadTenThousandQueues(b *testing.B) {
	for class, content := range map[string]string{"fair": flatFair(10_000), "capacity": flatCapacity(10_000)} {
		b.Run(class, func(b *testing.B) {
			for b.Loop() {
				schedulers.New(mustRead(b, class, content), options)
			}
		})
	}
}

package api

import (
	"encoding/json"
	"testing"
)

func FuzzJob(f *testing.F) {
	f.Add(`{"files": ["file:///a.tgz#b"], "stages": [{"name": "a", "command": "x", "time": "1d2h", "resources": {"memory": "1.5g"}}, {"name": "b", "after": "a", "command": ["y"], "outputs": ["**"]}]}`)
	f.Add(`{"priority": "HIGH", "stages": [{"command": ["sh", "-c", "{}"], "each": {"upload": "0"}, "tasks": -1}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		job, err := DecodeJSON[Job]([]byte(text), RefuseUnknown)
		if err == nil {
			err = job.Check()
		}
		if err != nil {
			if AsError(err).Code != CodeInvalid {
				t.Fatalf("the refusal is not the caller's fault: %v", err)
			}
			return
		}
		// What is accepted is stored, and must be accepted again after a restart.
		stored, err := json.Marshal(job)
		if err == nil {
			job, err = DecodeJSON[Job](stored, RefuseUnknown)
		}
		if err != nil || job.Check() != nil || job.Title() == "" {
			t.Fatalf("%s does not read back: %v", stored, err)
		}
	})
}

func FuzzIDsAndAmounts(f *testing.F) {
	for _, text := range []string{"application_1700000000000_0012", "12", "1.5 GiB", "512m", "2d3h", "VERY_HIGH"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if id, err := ParseAppID(text); err == nil {
			if again, err := ParseAppID(id.String()); err != nil || again != id {
				t.Errorf("%q is %s, which reads back as %s: %v", text, id, again, err)
			}
		}
		if size, err := ParseSize(text); err == nil && (size < 1 || size > MaxAmount) {
			t.Errorf("%q is %d MiB", text, size)
		}
		if duration, err := Scalar(text).Duration("time", 0); err == nil && duration < 0 {
			t.Errorf("%q is %s", text, duration)
		}
	})
}

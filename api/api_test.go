package api

import (
	"testing"
	"time"
)

func TestSizes(t *testing.T) {
	for text, want := range map[string]Memory{
		"2GiB": 2048, "2g": 2048, "1.5 GB": 1536, " 512mb ": 512, "1024": 1024, "1Ti": 1 << 20, "4MiB": 4, "100k": 1, ".5G": 512,
	} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("%q is %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "0", "-1g", "8", "1,024", "2 gigs", "1e9", "65TiB", "99999999999999999999999p"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("%q was read as %s", text, got)
		}
	}
}

func TestPriorities(t *testing.T) {
	for text, want := range map[string]Priority{"": 0, "VERY_LOW": -2, "low": -1, "Normal": 0, "HIGH": 1, "very-high": 2, "-40": -40} {
		if got, err := ParsePriority(text); got != want || err != nil {
			t.Errorf("%q is %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"1.5", "top", "3000000000"} {
		if _, err := ParsePriority(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestIDs(t *testing.T) {
	id := AppID{Cluster: 1700000000000, Seq: 12}
	if got, err := ParseAppID("application_1700000000000_0012"); got != id || err != nil || id.String() != "application_1700000000000_0012" {
		t.Errorf("got %v, %v", got, err)
	}
	if got := (ContainerID{App: id, Epoch: 3, Attempt: 1, Seq: 45}).String(); got != "container_e03_1700000000000_0012_01_000045" {
		t.Errorf("got %s", got)
	}
	for _, text := range []string{"", "application_x_1", "application_1", "-1", "99999999999"} {
		if _, err := ParseAppID(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestFilters(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	app := &App{ID: AppID{Seq: 5}, Queue: "root.eng.batch", State: StateRunning, Tags: []string{"etl"}, Submitted: noon}
	for _, test := range []struct {
		filter AppFilter
		want   bool
	}{
		{AppFilter{Queue: "eng"}, true},
		{AppFilter{Queue: "batch"}, true},
		{AppFilter{Queue: "root"}, true},
		{AppFilter{Queue: "en"}, false},
		{AppFilter{Tags: []string{"other", "ETL"}}, true},
		{AppFilter{Before: 5}, false},
		{AppFilter{Submitted: Period{From: noon, To: noon}}, true},
		{AppFilter{Submitted: Period{From: noon.Add(time.Millisecond)}}, false},
		{AppFilter{Finished: Period{To: noon}}, false},
	} {
		if got := test.filter.Matches(app); got != test.want {
			t.Errorf("%+v: got %v", test.filter, got)
		}
	}
}

package yarnrest

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/heddle-rm/heddle/api"
)

type resource struct {
	Memory       int64 `json:"memory"`
	VCores       int64 `json:"vCores"`
	Informations struct {
		Items []resourceInformation `json:"resourceInformation"`
	} `json:"resourceInformations"`
}

type resourceInformation struct {
	Attributes        struct{} `json:"attributes"`
	MaximumAllocation int64    `json:"maximumAllocation"`
	MinimumAllocation int64    `json:"minimumAllocation"`
	Name              string   `json:"name"`
	ResourceType      string   `json:"resourceType"`
	Units             string   `json:"units"`
	Value             int64    `json:"value"`
}

func newResource(amount api.Resources) resource {
	r := resource{Memory: amount.MemoryMB, VCores: amount.VCores}
	add := func(name, units string, value int64) {
		r.Informations.Items = append(r.Informations.Items, resourceInformation{
			MaximumAllocation: math.MaxInt64, Name: name, ResourceType: "COUNTABLE", Units: units, Value: value})
	}
	add("memory-mb", "Mi", amount.MemoryMB)
	add("vcores", "", amount.VCores)
	for _, name := range slices.Sorted(maps.Keys(amount.Named)) {
		add(name, "", amount.Named[name])
	}
	return r
}

func free(capacity, used api.Resources) api.Resources {
	return api.Resources{MemoryMB: max(0, capacity.MemoryMB-used.MemoryMB), VCores: max(0, capacity.VCores-used.VCores)}
}

// javaFloat always has a decimal point, so that clients decode it as the type that YARN sends.
type javaFloat float64

func (f javaFloat) MarshalJSON() ([]byte, error) {
	if float64(f) == math.Trunc(float64(f)) {
		return strconv.AppendFloat(nil, float64(f), 'f', 1, 64), nil
	}
	return strconv.AppendFloat(nil, float64(f), 'f', -1, 32), nil
}

func percent(part, whole int64) javaFloat {
	if whole == 0 {
		return 0
	}
	return javaFloat(100 * float64(part) / float64(whole))
}

// unixMilli is 0 for a time that has not come.
func unixMilli(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

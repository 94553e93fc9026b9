package bench

import (
	"math"
	"slices"
)

// Measure is one figure beside its target.
type Measure struct {
	Measure string  `json:"measure"`
	Value   float64 `json:"value"`
	Unit    string  `json:"unit"`
	Target  float64 `json:"target"`
	Met     bool    `json:"met"`
}

func atMost(name string, value float64, unit string, target float64) Measure {
	return Measure{name, significant(value), unit, target, value <= target}
}

func atLeast(name string, value float64, unit string, target float64) Measure {
	return Measure{name, significant(value), unit, target, value >= target}
}

// significant keeps three digits, which is more than a shared machine can repeat.
func significant(value float64) float64 {
	if value <= 0 {
		return 0
	}
	digits := 2 - int(math.Floor(math.Log10(value)))
	if digits < 0 {
		return math.Round(value/math.Pow10(-digits)) * math.Pow10(-digits)
	}
	return math.Round(value*math.Pow10(digits)) / math.Pow10(digits)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

package schedulers

const rowsPerPage = 1 << 10

// table numbers its rows from 1, so that records which refer to them need no pointer. A row never moves, and its number is used again once it is dropped.
type table[Number ~uint32, Row any] struct {
	pages []*[rowsPerPage]Row
	last  Number
	free  []Number
}

func (t *table[Number, Row]) at(number Number) *Row {
	return &t.pages[number/rowsPerPage][number%rowsPerPage]
}

func (t *table[Number, Row]) add(row Row) (number Number) {
	if spare := len(t.free) - 1; spare >= 0 {
		number, t.free = t.free[spare], t.free[:spare]
	} else {
		t.last++
		if number = t.last; int(number/rowsPerPage) == len(t.pages) {
			t.pages = append(t.pages, new([rowsPerPage]Row))
		}
	}
	*t.at(number) = row
	return number
}

func (t *table[Number, Row]) drop(number Number) {
	var none Row
	*t.at(number), t.free = none, append(t.free, number)
}

func (t *table[Number, Row]) count() int { return int(t.last) - len(t.free) }

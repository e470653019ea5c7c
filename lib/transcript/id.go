package transcript

import (
	"hash/maphash"
	"math/bits"
)

// id is the hash of a uuid or another identifier; 0 is none. At 64 bits, no store is large enough for two to collide.
type id uint64

var idSeed = maphash.MakeSeed()

func idOf(value raw) id {
	if len(value.Inner()) == 0 {
		return 0
	}
	return id(maphash.Bytes(idSeed, value.Inner()))
}

// idList numbers distinct ids in the order that they come. They are hashes
// already, so it needs neither the hashing nor the memory of a map.
// With delayCollection, it saves over a tenth of the time of analyze on 100 MB.
type idList struct {
	ids   []id
	slots []int32 // an id's number plus one, at or after the place that its low bits give
}

// reset empties the list and makes room for n ids, which is all that it can take.
func (l *idList) reset(n int) {
	size := 1 << bits.Len(uint(n+n/2))
	l.ids = emptied(l.ids, n)
	l.slots = emptied(l.slots, size)[:size]
	clear(l.slots)
}

// slot returns the slot that holds an id, or the free one where it belongs.
func (l *idList) slot(name id) *int32 {
	for at := name; ; at++ {
		if slot := &l.slots[at&id(len(l.slots)-1)]; *slot == 0 || l.ids[*slot-1] == name {
			return slot
		}
	}
}

// add returns the number of an id. 0 gets a new one each time, and is never found.
func (l *idList) add(name id) (number int, isNew bool) {
	slot := l.slot(name)
	if *slot != 0 {
		return int(*slot) - 1, false
	}
	if name != 0 {
		*slot = int32(len(l.ids)) + 1
	}
	l.ids = append(l.ids, name)
	return len(l.ids) - 1, true
}

func (l *idList) find(name id) (number int, found bool) {
	slot := *l.slot(name)
	return int(slot) - 1, slot != 0
}

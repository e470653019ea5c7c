package content

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"
)

// stampCache is the object of each file that has been read. Losing it only costs time.
type stampCache struct {
	records    []byte // each is a stamp and an object
	objects    string // the same bytes, so that no object needs a string of its own
	recordSize int
	offsets    map[fileID]int
}

// objectOf returns the object of a file that has not changed since it was read.
func (c *stampCache) objectOf(s stamp) (object string, known bool) {
	at, known := c.offsets[s.id]
	if !known || decodeStamp(c.records[at:]) != s {
		return "", false
	}
	return c.objects[at+stampSize : at+c.recordSize], true
}

const (
	stampSize    = 6 * 8
	checksumSize = 4
)

func (s *Store) cachePath(root string) string { return filepath.Join(s.dir, "stamps", nameFor(root)) }

// isOlderThan reports whether a write after moment is sure to change the stamp. The file system's clock has steps.
func (s stamp) isOlderThan(moment time.Time) bool {
	step := 20 * time.Millisecond
	if s.changed%int64(time.Millisecond) == 0 { // it may keep only even seconds
		step = 2 * time.Second
	}
	return s.changed < moment.Add(-step).UnixNano()
}

func (s *Store) writeCache(root string, nodes []*node) {
	data := make([]byte, 0, len(nodes)*s.recordSize()+checksumSize)
	for _, n := range nodes {
		if n.reason != "" || !n.settled {
			continue
		}
		for _, number := range []uint64{
			n.id.device, n.id.inode, uint64(n.mode), uint64(n.size), uint64(n.modified), uint64(n.changed),
		} {
			data = binary.LittleEndian.AppendUint64(data, number)
		}
		data = append(data, n.object...)
	}
	data = binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	_ = writeFile(s.cachePath(root), data) // then the files are read again
}

func decodeStamp(record []byte) stamp {
	number := func(i int) uint64 { return binary.LittleEndian.Uint64(record[8*i:]) }
	return stamp{fileID{number(0), number(1)}, uint32(number(2)), int64(number(3)), int64(number(4)), int64(number(5))}
}

func (s *Store) recordSize() int { return stampSize + 2*s.newHash().Size() }

func (s *Store) readCache(root string) *stampCache {
	data, _ := os.ReadFile(s.cachePath(root)) // absent at first
	end := len(data) - checksumSize
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return &stampCache{}
	}
	size := s.recordSize()
	cache := &stampCache{records: data, objects: string(data), recordSize: size}
	cache.offsets = make(map[fileID]int, end/size)
	for at := 0; at+size <= end; at += size {
		cache.offsets[decodeStamp(data[at:]).id] = at
	}
	return cache
}

package session

import (
	"reflect"
	"testing"
	"time"

	"perclst/lib/event"
	"perclst/lib/sandbox"
)

// Decode goes by hand, so a field that is added to Record could be missed there.
func TestEveryFieldSurvivesStoring(t *testing.T) {
	var want Record
	var fill func(reflect.Value)
	fill = func(value reflect.Value) {
		for i := range value.NumField() {
			switch field := value.Field(i); field.Interface().(type) {
			case *sandbox.Grants:
				field.Set(reflect.ValueOf(new(sandbox.Grants)))
				fill(field.Elem())
			case string, event.Status, WorktreeState:
				field.SetString(value.Type().Field(i).Name)
			case []string:
				field.Set(reflect.ValueOf([]string{"語\"", value.Type().Field(i).Name}))
			case bool:
				field.SetBool(true)
			case int:
				field.SetInt(1)
			case time.Time:
				field.Set(reflect.ValueOf(time.Date(2026, 1, i, 0, 0, 0, 0, time.UTC)))
			default:
				fill(field)
			}
		}
	}
	fill(reflect.ValueOf(&want).Elem())
	if got, err := Decode(want.ID, want.Encode()); err != nil || !reflect.DeepEqual(*got, want) {
		t.Fatalf("got %+v, %v\nwant %+v", got, err, want)
	}
}

# Builds the demo programs as Anki builds its own: make OUT=FOLDER, which `robot` runs.

CC = clang --target=arm-linux-gnueabihf
CXX = clang++ --target=arm-linux-gnueabihf
OBJCOPY = arm-linux-gnueabihf-objcopy
CFLAGS = -mcpu=cortex-a7 -mthumb -Os -g -gdwarf-4 -funwind-tables -fPIC \
	-fvisibility=hidden -Wall -Wextra -Werror -I. -Izones/include $(DEBUG_FLAGS)
CXXFLAGS = -std=c++14 -fvisibility-inlines-hidden $(CFLAGS)
LDFLAGS = -fuse-ld=$(linker) -Wl,--build-id=sha1,-rpath,/anki/lib
linker = lld

programs = $(addprefix $(OUT)/bin/,vic-engine vic-anim vic-robot)
libraries = $(addprefix $(OUT)/lib/,libcoretech.so libface_recognizer.so)
objects = $(patsubst %.cpp,%.o,$(wildcard $(1)/*.cpp))

all: $(programs) $(libraries)

$(OUT)/bin/vic-engine.full: $(call objects,engine)
$(OUT)/bin/vic-anim.full: $(call objects,anim)
$(OUT)/bin/vic-robot.full: $(call objects,robot)
$(OUT)/lib/libcoretech.so.full: $(call objects,coretech) $(patsubst %.c,%.o,$(wildcard zones/lib/*.c))
$(OUT)/lib/libface_recognizer.so.full: $(call objects,faces) $(OUT)/lib/libcoretech.so

# The two linkers lay out segments differently, and robots have programs from both.
$(OUT)/bin/vic-anim.full: private linker = gold

$(programs:=.full): $(OUT)/lib/libcoretech.so
	mkdir -p $(@D)
	$(CXX) $(LDFLAGS) -pie $^ -o $@

$(libraries:=.full):
	mkdir -p $(@D)
	$(CXX) $(LDFLAGS) -shared -Wl,-soname,$(basename $(@F)) $^ -o $@

$(programs) $(libraries): %: %.full
	$(OBJCOPY) --strip-all --add-gnu-debuglink=$< $< $@

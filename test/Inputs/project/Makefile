CFLAGS ?= -O2

app: main.o tag.o seed.o libmix.a libspread.so
	echo main.o tag.o seed.o > objects.rsp
	$(CXX) $(CFLAGS) @objects.rsp -L. -lmix -lspread -Wl,-rpath,'$$ORIGIN',-Map=app.map -o $@
	rm objects.rsp
main.o: main.cpp
	$(CXX) $(CFLAGS) -MD -c $<
tag.o: tag.S
	$(CC) $(CFLAGS) -c $<
libmix.a:
	cd 'two words' && $(CC) $(CFLAGS) -DSTEP=5 -c mix.c unused.c && $(AR) rcs ../$@ mix.o unused.o
libspread.so: lib/spread.c
	$(CC) $(CFLAGS) -fPIC -shared $< -o $@
# Make deletes seed.c once it has served.
%.c: %.in
	cp $< $@
clean:
	rm -f app *.o *.a *.so

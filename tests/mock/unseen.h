// Keeps a stand-in driver's one lock from ThreadSanitizer. Every call takes that lock, so it would
// order all threads and hide the races of their callers. What a driver does promise is said
// instead: that a command's submit comes before the wait that sees it finish.
#ifndef WHR_TESTS_MOCK_UNSEEN_H
#define WHR_TESTS_MOCK_UNSEEN_H

#ifdef WHR_THREAD_SANITIZER

void AnnotateIgnoreSyncBegin(const char *file, int line);
void AnnotateIgnoreSyncEnd(const char *file, int line);
void AnnotateIgnoreWritesBegin(const char *file, int line); // and reads
void AnnotateIgnoreWritesEnd(const char *file, int line);
void __tsan_acquire(void *address);
void __tsan_release(void *address);

static inline void unseen_begin(void) {
  AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
  AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
}

static inline void unseen_end(void) {
  AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
  AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
}

/// These two are called while unseen.
static inline void unseen_submitted(void *scope) {
  AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
  __tsan_release(scope);
  AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
}

static inline void unseen_finished(void *scope) {
  AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
  __tsan_acquire(scope);
  AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
}

#else

static inline void unseen_begin(void) {}
static inline void unseen_end(void) {}
static inline void unseen_submitted(void *scope) { (void)scope; }
static inline void unseen_finished(void *scope) { (void)scope; }

#endif
#endif

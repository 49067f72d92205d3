import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Column, DataSource, Entity, PrimaryColumn, Repository } from 'typeorm';
import { Batched, CachedRead, defineCache, DelayedEvict, Transactional } from '../../src/index.js';

export const NOTES_TABLE = 'CREATE TABLE notes (id INT PRIMARY KEY, value INT NOT NULL DEFAULT 0)';

@Entity('notes')
export class Note {
  @PrimaryColumn('int') id!: number;
  @Column('int') value!: number;
}

/** As most Nest apps write one. It is constructed before Breakwater has seen the data source. */
@Injectable()
export class NoteRepository extends Repository<Note> {
  constructor(dataSource: DataSource) {
    super(Note, dataSource.createEntityManager());
  }
}

@Injectable()
export class Notes {
  batches: number[][] = [];

  constructor(@InjectRepository(Note) readonly notes: Repository<Note>) {}

  @Transactional()
  async run(work) {
    return work();
  }

  @Batched()
  async values(ids: number[]) {
    this.batches.push(ids);
    const notes = await this.notes.findBy(ids.map((id) => ({ id })));
    return new Map(notes.map(({ id, value }) => [id, value]));
  }
}

const values = defineCache<number, number>({ name: 'value' });

@Injectable()
export class CachedNotes {
  constructor(@InjectRepository(Note) readonly notes: Repository<Note>) {}

  @CachedRead(values)
  async read(id: number): Promise<number | null> {
    return (await this.notes.findOneBy({ id }))?.value ?? null;
  }

  @DelayedEvict(values, { delay: '1h' })
  async write(_id: number, work: () => unknown): Promise<void> {
    await work();
  }

  @DelayedEvict(values, { keys: (_: void, ids: number[]) => ids })
  async removeInChunks(ids: number[]): Promise<void> {
    while (ids.length > 0) await this.notes.delete(ids.splice(0, 100));
  }

  @DelayedEvict(values, { keys: (_: void, ids: Iterable<number>) => ids })
  async removeEach(ids: Iterable<number>): Promise<void> {
    for (const id of ids) await this.notes.delete(id);
  }

  @DelayedEvict(values, { key: (_: void, note: Note) => note.id })
  async remove(note: Note): Promise<void> {
    await this.notes.remove(note);
  }
}
